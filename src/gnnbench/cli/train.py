"""Train graph neural networks.

  python -m gnnbench dataset=synthetic                  needs no download
  python -m gnnbench model=gat runs=10                  mean and spread over ten seeds
  python -m gnnbench -m model=gcn,sage optimizer.lr=0.01,0.005
  python -m gnnbench -m tune=optuna tune.trials=50
  python -m gnnbench dataset=files dataset.edges=edges.csv dataset.nodes=nodes.csv dataset.target=topic

Other commands, each with its own --help: inspect, predict, explain, report, resume, reproduce.
"""

import argparse
import textwrap
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from gnnbench.cli.arguments import add_overrides, new_parser

INFO_TOPICS = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
LISTED_GROUPS = (
    *("dataset", "model", "preset", "task", "split", "optimizer"),
    *("scheduler", "loader", "loss", "experiment", "tune"),
)


def main(arguments: list[str]) -> None:
    parser = _parser()
    if {"-h", "--help"} & set(arguments):
        parser.epilog = _list_of_groups()
    args = parser.parse_intermixed_args(arguments)

    from gnnbench.cli.handover import hand_to_hydra  # which --help need not wait for

    hand_to_hydra(args)


def _parser() -> argparse.ArgumentParser:
    parser = new_parser("", __doc__)
    add_overrides(parser)
    parser.add_argument("--multirun", "-m", action="store_true", help="sweep over the values that have commas")
    parser.add_argument("--run", "-r", action="store_true", help="run one job, which is the default")
    parser.add_argument(
        "--config-path", "-cp", type=Path, metavar="DIR", help="the primary config's folder, or a job's"
    )
    parser.add_argument("--config-name", "-cn", default="config", metavar="NAME", help="the primary config's name")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"], help="print the settings, and stop")
    parser.add_argument("--resolve", action="store_true", help="with --cfg: resolve interpolations")
    parser.add_argument("--package", "-p", metavar="KEY", help="with --cfg: print only this section")
    parser.add_argument("--info", "-i", nargs="?", const="all", choices=INFO_TOPICS, help="show how Hydra composes")
    parser.add_argument("--shell-completion", "-sc", action="store_true", help="such as: -sc install=bash")
    parser.add_argument("--hydra-help", action="store_true", help="show Hydra's own help")
    parser.add_argument("--version", action="version", version=f"gnnbench {version('gnnbench')}")
    return parser


def _list_of_groups() -> str:
    lines = ["groups:"]
    for group in LISTED_GROUPS:
        options = sorted(path.stem for path in Path(str(files("gnnbench.conf")), group).glob("*.yaml"))
        lines.append(textwrap.fill(f"  {group}: {', '.join(options)}", 100, subsequent_indent="      "))
    return "\n".join(lines)
