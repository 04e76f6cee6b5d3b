"""Make the folders of a command's jobs before any of them starts."""

import re
import tempfile
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from gnnbench.errors import UserError
from gnnbench.runs.folder import JobFolder


def plan(configs: Sequence[dict[str, Any]], sweep: bool) -> tuple[Path, list[JobFolder]]:
    """A new folder under `output_dir` that is the one job, or holds a sweep's. It appears whole or not at all."""
    first = configs[0]
    parent = Path(first["output_dir"]).expanduser()
    common = set(first["overrides"]).intersection(*(config["overrides"] for config in configs))
    names = [job_name(i, len(configs), [o for o in c["overrides"] if o not in common]) for i, c in enumerate(configs)]
    names = names if sweep else [""]
    title = "sweep" if sweep else _safe(f"{first['names']['dataset']}_{first['names']['model']}")
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent, prefix=".planning") as temporary:
            draft = Path(temporary) / "draft"
            for name, config in zip(names, configs, strict=True):
                write_job(draft / name, config)
            root = _move_to_free_name(draft, parent / f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{title}")
    except OSError as error:
        raise UserError(f"Cannot write to output_dir={parent}: {error.strerror}. Choose another folder.") from error
    return root, [JobFolder(root / name) for name in names]


def write_job(folder: Path, config: dict[str, Any]) -> None:
    folder.mkdir(parents=True)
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
