"""Made-up run folders, written through the same layout that training uses."""

import itertools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pytest
import yaml

from gnnbench.runs.files import write_json
from gnnbench.runs.folder import FORMAT, JobFolder

Scores = Sequence[float | None]


def write_job(
    path: Path,
    settings: dict[str, Any] | None = None,
    test: Scores = (0.80, 0.82, 0.81),
    val: Scores | None = None,
    *,
    seed: int = 0,
    splits: Sequence[str] | None = None,
    metric: str = "accuracy",
    data: str = "d0",
    extra: dict[str, Any] | None = None,
    error: str | None = None,
    finished: bool = True,
    has_curves: bool = True,
    release: str | None = None,
) -> Path:
    typed = settings or {}
    settings = {"dataset": "cora", "model": "gcn", "task": "node", "split": "public", **typed}
    names = {key: settings[key] for key in ("dataset", "model", "task")}
    path.mkdir(parents=True)
    overrides = [f"{key}={value}" for key, value in typed.items()]
    (path / "config.yaml").write_text(yaml.safe_dump({"format": 2, "names": names, "overrides": overrides, "cwd": "."}))
    (path / "log.txt").touch()
    runs = []
    for index, scores in enumerate(zip(val or test, test, strict=True)):
        folder = JobFolder(path).run(seed + index).path
        folder.mkdir()
        if error:
            (folder / "error.txt").write_text(error)
        rise = [1 - math.exp(-epoch / (6 + index)) for epoch in range(1, 40 + 5 * index)]
        final = {"train": 0.99, "val": scores[0], "test": scores[1]}
        curves = {f"{metric}/{split}": [(end or 0) * r for r in rise] for split, end in final.items()}
        curves["loss/train"] = [2 - 1.8 * r for r in rise]
        write_json(folder / "curves.json", curves if has_curves else {})
        epochs = len(rise) if has_curves else 0
        run = {"seed": seed + index, "epochs": epochs, "best_epoch": epochs, "seconds": 0.5}
        run |= {"split": splits[index] if splits else "s0", "sizes": {"train": 80, "val": 10, "test": 10}}
        runs.append(run | {split: {metric: score} for split, score in final.items()} | (extra or {}))
    if finished and not error:
        result = {"format": FORMAT, **names, "metric": metric, "runs": runs, "settings": settings}
        if release:
            result["versions"] = {"gnnbench": release}
        write_json(path / "result.json", result | {"fingerprint": {"data": data, "split": "all"}})
    return path


@pytest.fixture
def root(tmp_path: Path) -> Path:
    return tmp_path / "outputs"


@pytest.fixture
def job(root: Path) -> Callable[..., Path]:
    """Write one more job under `root`."""
    numbers = itertools.count()
    return lambda *args, **options: write_job(root / f"{next(numbers):04}", *args, **options)
