"""Choose the command, and turn failures into messages."""

import importlib
import io
import os
import sys

from gnnbench.errors import UserError

COMMANDS = ("inspect", "predict", "report", "reproduce", "resume")


def main(arguments: list[str]) -> int:
    name, rest = (arguments[0], arguments[1:]) if arguments and arguments[0] in COMMANDS else ("train", arguments)
    if int(os.environ.get("RANK", 0)):  # under torchrun, rank 0 speaks for all
        sys.stdout = io.StringIO()
    try:
        importlib.import_module(f"gnnbench.cli.{name}").main(rest)
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
