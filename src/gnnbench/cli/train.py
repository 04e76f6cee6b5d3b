"""Train graph neural networks.

  python -m gnnbench dataset=synthetic                  needs no download
  python -m gnnbench model=gat runs=10                  mean and spread over ten seeds
  python -m gnnbench -m model=gcn,sage optimizer.lr=0.01,0.005
  python -m gnnbench -m tune=optuna tune.trials=50
  python -m gnnbench dataset=files dataset.edges=edges.csv dataset.nodes=nodes.csv dataset.target=topic

Other commands, each with its own --help: inspect, predict, report, resume, reproduce.
"""

import tempfile
import textwrap
from contextlib import nullcontext
from typing import Any

import yaml

from gnnbench.cli.arguments import parser
from gnnbench.config.compose import GROUPS, Composer
from gnnbench.config.launcher import compose_launcher
from gnnbench.config.overrides import split_launcher
from gnnbench.machine import importing, torchrun_place
from gnnbench.runs.folder import write_json
from gnnbench.runs.plan import new_folder, plan


def main(arguments: list[str]) -> None:
    reader = parser("", __doc__, overrides=True)
    reader.add_argument("--multirun", "-m", action="store_true", help="sweep over the values that have commas")
    reader.add_argument("--cfg", "-c", choices=["job"], help="print every setting, and stop")
    if {"-h", "--help"} & set(arguments):
        reader.epilog = _groups(Composer())
    args = reader.parse_intermixed_args(arguments)
    composer, (overrides, launcher) = Composer(args.config_dir), split_launcher(args.overrides)
    first = composer.compose_first(overrides)
    if launcher:
        compose_launcher(launcher)
    configs = [first] if first["tune"] else [composer.compose(job) for job in composer.expand(overrides, args.multirun)]
    if args.cfg:
        print(yaml.safe_dump_all(configs, sort_keys=False))
    elif first["tune"]:
        asked = {
            "format": first["format"],
            "arguments": overrides,
            "config_dirs": [str(d.absolute()) for d in args.config_dir],
            "cwd": first["cwd"],
        }
        root = new_folder(first["output_dir"], "study", lambda draft: write_json(draft / "study.json", asked))

        with importing():
            from gnnbench.cli.execute import search

        search(root, launcher)
    else:
        _train(configs, args.multirun, launcher)


def _train(configs: list[dict[str, Any]], sweep: bool, launcher: list[str]) -> None:
    for config in configs:
        # Sums depend on the number of threads, so that must not depend on the number of workers.
        if config["threads"] == "auto" and (sweep or config["runs"] > 1):
            config["threads"] = 1
    with tempfile.TemporaryDirectory() if torchrun_place().rank else nullcontext() as scratch:
        # Under torchrun, only rank 0's folder is kept.
        root, jobs = plan([config | {"output_dir": scratch or config["output_dir"]} for config in configs], sweep)

        with importing():
            from gnnbench.cli.execute import execute

        execute(root, jobs, launcher)


def _groups(composer: Composer) -> str:
    lines = (f"  {group}: {', '.join(composer.options(group))}" for group in GROUPS)
    return "\n".join(["groups:", *(textwrap.fill(line, 100, subsequent_indent="      ") for line in lines)])
