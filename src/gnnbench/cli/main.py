"""Choose the command, and turn failures into messages."""

import importlib
import sys

from gnnbench.errors import UserError

COMMANDS = ("report",)


def main(arguments: list[str]) -> int:
    name, rest = (arguments[0], arguments[1:]) if arguments and arguments[0] in COMMANDS else ("train", arguments)
    try:
        importlib.import_module(f"gnnbench.cli.{name}").main(rest)
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
