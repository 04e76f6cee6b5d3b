"""What the commands' argument parsers share."""

import argparse
import logging
import sys
from pathlib import Path

TRUST_HELP = "let the folder name code to run, such as your own model"


def new_parser(command: str, description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        f"python -m gnnbench {command}".strip(),
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="a group's option, or a setting")
    parser.add_argument(
        "--config-dir",
        "-cd",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of your own configs",
    )


def show_notes() -> None:
    """Print what the package has to say, such as which columns it read."""
    log = logging.getLogger("gnnbench")
    log.handlers = [logging.StreamHandler(sys.stdout)]
    log.propagate = False
    log.setLevel(logging.INFO)
