"""What a study was asked to search. It is kept in `study.json`, so that `resume` can draw the remaining trials."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gnnbench.config.search import ConfigSearch
from gnnbench.errors import UserError
from gnnbench.runs.files import read_json, write_json
from gnnbench.runs.migrations import FORMAT


@dataclass(frozen=True)
class StudyRequest:
    arguments: list[str]  # overrides, among them the ranges to search
    search: ConfigSearch
    cwd: Path
    format: int = FORMAT

    def save(self, folder: Path) -> None:
        config_path = self.search.config_path
        contents = {
            "format": self.format,
            "arguments": self.arguments,
            "config_dirs": [str(self.cwd / path) for path in self.search.config_dirs],
            "config_path": None if config_path is None else str(self.cwd / config_path),
            "config_name": self.search.config_name,
            "cwd": str(self.cwd),
        }
        write_json(folder / "study.json", contents)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = {"format": 1, "config_path": None, "config_name": "config"} | read_json(folder / "study.json")
        if saved["format"] > FORMAT:
            raise UserError(f"{folder} was written by a newer gnnbench. Upgrade to open it.")
        search = ConfigSearch(
            config_dirs=tuple(map(Path, saved["config_dirs"])),
            config_path=None if saved["config_path"] is None else Path(saved["config_path"]),
            config_name=saved["config_name"],
        )
        return cls(saved["arguments"], search, Path(saved["cwd"]), saved["format"])
