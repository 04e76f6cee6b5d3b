"""Compare the runs in some folders: ranked on validation, with intervals and significance tests."""

from pathlib import Path

from gnnbench.cli.arguments import parser
from gnnbench.report import SUFFIXES, report


def main(arguments: list[str]) -> None:
    reader = parser("report", __doc__)
    reader.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    reader.add_argument("--out", type=Path, metavar="FILE", help=f"also write a file: {', '.join(SUFFIXES)}")
    args = reader.parse_intermixed_args(arguments)
    report(args.folders, args.out)
