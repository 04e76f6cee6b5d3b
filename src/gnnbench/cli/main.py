"""Choose the command, and turn failures into messages."""

import importlib
import io
import sys

from gnnbench.errors import UserError
from gnnbench.machine import torchrun_place

COMMANDS = ("inspect", "predict", "report", "reproduce", "resume")


def main(arguments: list[str]) -> int:
    name, rest = (arguments[0], arguments[1:]) if arguments and arguments[0] in COMMANDS else ("train", arguments)
    _escape_unprintable_characters()
    if torchrun_place().rank > 0:  # rank 0 speaks for all
        sys.stdout = io.StringIO()
    try:
        importlib.import_module(f"gnnbench.cli.{name}").main(rest)
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _escape_unprintable_characters() -> None:
    """Redirected output may have a narrow encoding, such as cp1252 on Windows. Python does this for stderr."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors in ("strict", "surrogateescape"):
        sys.stdout.reconfigure(errors="backslashreplace")
