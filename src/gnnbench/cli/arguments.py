"""What the commands' argument parsers share."""

import argparse
import logging
import sys
from pathlib import Path

TRUST = "let the folder name code to run, such as your own model"


def parser(command: str, description: str | None, overrides: bool = False) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        f"python -m gnnbench {command}".strip(),
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if overrides:
        made.add_argument("overrides", nargs="*", metavar="key=value", help="a group's option, or a setting")
        made.add_argument(
            "--config-dir",
            "-cd",
            type=Path,
            action="append",
            default=[],
            metavar="DIR",
            help="a folder of your own configs",
        )
    return made


def show_notes() -> None:
    """Print what the package has to say, such as which columns it read."""
    log = logging.getLogger("gnnbench")
    log.handlers, log.propagate = [logging.StreamHandler(sys.stdout)], False
    log.setLevel(logging.INFO)
