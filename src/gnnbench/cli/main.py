"""Choose the command, and turn failures into messages."""

import gc
import importlib
import io
import sys
from bdb import BdbQuit
from pathlib import Path

from gnnbench.debugging import wants_tracebacks
from gnnbench.errors import UserError
from gnnbench.machine import claim_process, torchrun_place

COMMANDS = ("explain", "inspect", "predict", "report", "reproduce", "resume")
OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's 700, the collector takes a tenth of the start-up


def command_line() -> None:
    """The entry of `python -m gnnbench`, and of the script `gnnbench`."""
    claim_process()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if str(Path.cwd()) not in sys.path:  # where a user's own files are
        sys.path.append(str(Path.cwd()))
    sys.exit(main(sys.argv[1:]))


def main(arguments: list[str]) -> int:
    """Returns the exit code."""
    command = "train"
    if arguments and arguments[0] in COMMANDS:
        command, *arguments = arguments
    _escape_unprintable_characters()
    if torchrun_place().rank > 0:  # rank 0 speaks for all
        sys.stdout = io.StringIO()
    try:
        importlib.import_module(f"gnnbench.cli.{command}").main(arguments)
    except (UserError, OSError) as error:
        if wants_tracebacks():
            raise
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, BdbQuit):
        return 130
    return 0


def _escape_unprintable_characters() -> None:
    """Redirected output may have a narrow encoding, such as cp1252 on Windows. Python does this for stderr."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors in ("strict", "surrogateescape"):
        sys.stdout.reconfigure(errors="backslashreplace")
