"""Train graph neural networks.

python -m gnnbench dataset=synthetic                  needs no download
python -m gnnbench model=gat runs=10                  mean and spread over ten seeds
python -m gnnbench -m model=gcn,sage optimizer.lr=0.01,0.005
"""

import textwrap

import yaml

from gnnbench.cli.arguments import parser
from gnnbench.config.compose import GROUPS, Composer
from gnnbench.runs.plan import plan


def main(arguments: list[str]) -> None:
    reader = parser("", __doc__, overrides=True)
    reader.add_argument("--multirun", "-m", action="store_true", help="sweep over the values that have commas")
    reader.add_argument("--cfg", "-c", choices=["job"], help="print every setting, and stop")
    if {"-h", "--help"} & set(arguments):
        reader.epilog = _groups(Composer())
    args = reader.parse_intermixed_args(arguments)
    composer = Composer(args.config_dir)
    configs = [composer.compose(overrides) for overrides in composer.expand(args.overrides, args.multirun)]
    if args.cfg:
        print(yaml.safe_dump_all(configs, sort_keys=False))
        return
    for config in configs:
        # Sums depend on the number of threads, so that must not depend on the number of workers.
        if config["threads"] == "auto" and (args.multirun or config["runs"] > 1):
            config["threads"] = 1
    root, jobs = plan(configs, args.multirun)

    from gnnbench.cli.execute import execute

    execute(root, jobs)


def _groups(composer: Composer) -> str:
    lines = (f"  {group}: {', '.join(composer.options(group))}" for group in GROUPS)
    return "\n".join(["groups:", *(textwrap.fill(line, 100, subsequent_indent="      ") for line in lines)])
