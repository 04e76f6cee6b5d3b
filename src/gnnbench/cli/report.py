"""Compare the runs in some folders: ranked on validation, with intervals and significance tests."""

from pathlib import Path

from gnnbench.cli.arguments import new_parser
from gnnbench.report import SUFFIXES, report


def main(arguments: list[str]) -> None:
    parser = new_parser("report", __doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--out", type=Path, metavar="FILE", help=f"also write a file: {', '.join(SUFFIXES)}")
    args = parser.parse_intermixed_args(arguments)
    report(args.folders, args.out)
