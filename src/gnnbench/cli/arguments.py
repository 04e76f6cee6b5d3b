"""What the commands' argument parsers share."""

import argparse
from pathlib import Path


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
