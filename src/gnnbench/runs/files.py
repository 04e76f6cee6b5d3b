"""Read and write the small files of a run folder, and say what to do about a damaged one."""

import json
from pathlib import Path
from typing import Any

from gnnbench.atomic import write_text
from gnnbench.errors import UserError

THEN_RESUME = "then run: python -m gnnbench resume"
MADE_AGAIN_BY_RESUME = ("result.json", "data.json", "code.json", "study.db")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. {_remedy(path)}") from error
    except ValueError as error:
        raise damaged(path) from error


def write_json(path: Path, value: object, indent: int | None = None) -> None:
    write_text(path, json.dumps(value, indent=indent) + "\n")


def damaged(path: Path) -> UserError:
    return UserError(f"{path} is damaged, or was cut short. {_remedy(path)}")


def _remedy(path: Path) -> str:
    folder = path.parent
    if path.name in MADE_AGAIN_BY_RESUME:
        return f"Delete it, {THEN_RESUME} {folder}"
    if path.name == "checkpoint.safetensors":
        return f"Delete it to train this seed from the start, {THEN_RESUME} {folder.parent}"
    if folder.name.startswith("seed"):
        job = folder.parent
        return f"Put back a copy, or delete {folder} and {job / 'result.json'}, {THEN_RESUME} {job}"
    return "Put back a copy of it, or start the job again."
