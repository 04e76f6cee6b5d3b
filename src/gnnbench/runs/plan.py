"""Make the folders of a command's jobs before any of them starts."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from gnnbench.errors import UserError
from gnnbench.runs.folder import JobFolder


def plan(configs: Sequence[dict[str, Any]], sweep: bool, title: str = "sweep") -> tuple[Path, list[JobFolder]]:
    """A new folder under `output_dir` that is the one job, or holds a sweep's."""
    first = configs[0]
    common = set(first["overrides"]).intersection(*(config["overrides"] for config in configs))
    swept = ([override for override in config["overrides"] if override not in common] for config in configs)
    names = [job_name(number, len(configs), overrides) for number, overrides in enumerate(swept)] if sweep else [""]

    def fill(draft: Path) -> None:
        for name, config in zip(names, configs, strict=True):
            _write_job(draft / name, config)

    root = new_folder(
        first["output_dir"], title if sweep else f"{first['names']['dataset']}_{first['names']['model']}", fill
    )
    return root, [JobFolder(root / name) for name in names]


def new_folder(output_dir: str, title: str, fill: Callable[[Path], None]) -> Path:
    """A folder named by the time and `title`, which appears filled or not at all."""
    parent = Path(output_dir).expanduser()
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with _draft_in(parent) as draft:
            fill(draft)
            return _move_to_free_name(draft, parent / f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{_safe(title)}")
    except OSError as error:
        raise UserError(f"Cannot write to output_dir={parent}: {error.strerror}. Choose another folder.") from error


def add_job(job: JobFolder, config: dict[str, Any]) -> None:
    with _draft_in(job.path.parent) as draft:
        _write_job(draft, config)
        draft.rename(job.path)


@contextmanager
def _draft_in(parent: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=parent, prefix=".planning") as temporary:
        (draft := Path(temporary) / "draft").mkdir()
        yield draft


def _write_job(folder: Path, config: dict[str, Any]) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.dump(config, Dumper=yaml.CSafeDumper, sort_keys=False), "utf-8")
    (folder / "log.txt").touch()


def job_name(number: int, total: int, swept: Sequence[str]) -> str:
    """Such as `03_model=gat,optimizer.lr=0.01`. TensorBoard shows it as the run's name."""
    return f"{number:0{len(str(total - 1))}}_{_safe(','.join(swept))}".rstrip("_")


def _safe(text: str) -> str:
    return re.sub(r"[^\w.,=+-]+", "_", text, flags=re.ASCII)[:120].strip("_")


def _move_to_free_name(draft: Path, wanted: Path) -> Path:
    for attempt in count(1):
        root = wanted if attempt == 1 else wanted.with_name(f"{wanted.name}_{attempt}")
        try:
            return draft.rename(root)
        except OSError:
            if not root.exists():
                raise
    raise AssertionError
