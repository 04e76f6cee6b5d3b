#!/usr/bin/env python3
"""Time gnnbench beside plain PyG, in one run. Prints Markdown tables.

    python scripts/benchmark.py                  every part; about ten minutes on two cores
    python scripts/benchmark.py cells --only "Cora 2"

The real data sets come from $GNNBENCH_DATA, or are downloaded to gnnbench's cache folder.
"""

import argparse
import importlib

PARTS = ("cells", "limits", "models", "own", "tasks", "sampling", "commands", "endurance", "files")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--only", default="", help="a regular expression for the rows to time")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    for part in args.parts or PARTS:
        if part not in PARTS:
            parser.error(f"there is no part '{part}'")
        print(f"\n## {part}\n", flush=True)
        module = importlib.import_module(f"benchmarks.{part}")
        module.main() if part == "files" else module.main(args.only, args.device)


if __name__ == "__main__":
    main()
