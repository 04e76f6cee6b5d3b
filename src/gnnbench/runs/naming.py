"""The names of new folders, and making one so that it appears whole or not at all."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from gnnbench.errors import UserError

MAX_NAME_LENGTH = 120


def job_name(number: int, total: int, swept: Sequence[str]) -> str:
    """Such as `03_model=gat,optimizer.lr=0.01`. TensorBoard shows it as the run's name."""
    digits = len(str(total - 1))
    return f"{number:0{digits}}_{_safe(','.join(swept))}".rstrip("_")


def job_number(name: str) -> int | None:
    """The inverse of `job_name`. None for any other name."""
    match = re.fullmatch(r"(\d+)(_.*)?", name)
    return int(match[1]) if match else None


def free_name(output_dir: str, title: str) -> Path:
    """A path under `output_dir`, named by the time and `title`, that does not exist yet."""
    wanted = Path(output_dir).expanduser() / f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{_safe(title)}"
    numbered = (wanted.with_name(f"{wanted.name}_{number}") for number in count(2))
    return next(path for path in numbered if not path.exists()) if wanted.exists() else wanted


def new_folder(output_dir: str, title: str, fill: Callable[[Path], None]) -> Path:
    """Make a folder with a free name, with the contents that `fill` writes."""
    parent = Path(output_dir).expanduser()
    try:
        with draft_in(parent) as draft:
            fill(draft)
            while True:
                path = free_name(output_dir, title)
                try:
                    return draft.rename(path)
                except OSError:
                    if not path.exists():  # otherwise another command has just taken the name
                        raise
    except OSError as error:
        raise cannot_write(parent, error) from error


@contextmanager
def draft_in(parent: Path) -> Iterator[Path]:
    """A hidden folder to fill and then rename. It is removed if it is still there at the end."""
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix=".planning") as temporary:
        draft = Path(temporary) / "draft"
        draft.mkdir()
        yield draft


def cannot_write(folder: Path | str, error: OSError) -> UserError:
    return UserError(f"Cannot write to output_dir={folder}: {error.strerror}. Choose another folder.")


def _safe(text: str) -> str:
    return re.sub(r"[^\w.,=+-]+", "_", text, flags=re.ASCII)[:MAX_NAME_LENGTH].strip("_")
