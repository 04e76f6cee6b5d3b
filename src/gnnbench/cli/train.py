"""Train graph neural networks.

  python -m gnnbench dataset=synthetic                  needs no download
  python -m gnnbench model=gat runs=10                  mean and spread over ten seeds
  python -m gnnbench -m model=gcn,sage optimizer.lr=0.01,0.005
  python -m gnnbench -m tune=optuna tune.trials=50
  python -m gnnbench dataset=files dataset.edges=edges.csv dataset.nodes=nodes.csv dataset.target=topic

Other commands, each with its own --help: inspect, predict, report, resume, reproduce.
"""

import argparse
import tempfile
import textwrap
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path

import yaml

from gnnbench.cli import hydra_app
from gnnbench.cli.arguments import add_overrides, new_parser
from gnnbench.config.compose import COMPOSITION_ERRORS, GROUPS, Composer
from gnnbench.config.defaults import USE_OUR_RUNTIME
from gnnbench.config.job import JobConfig, NeedsOtherTask
from gnnbench.config.overrides import expand, first_value, is_sweep, key_of, literal, parse, refuse_sweeps
from gnnbench.config.search import ConfigSearch
from gnnbench.errors import MissingSetting, UserError
from gnnbench.machine import torchrun_place
from gnnbench.runs.folder import is_job

INFO_TOPICS = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]


def main(arguments: list[str]) -> None:
    """Read the command line, and hand it to Hydra in a form that it takes."""
    parser = _parser()
    if {"-h", "--help"} & set(arguments):
        parser.epilog = _list_of_groups(Composer())
    args = parser.parse_intermixed_args(arguments)
    search = ConfigSearch(tuple(args.config_dir), args.config_path, args.config_name.removesuffix(".yaml"))
    composer = Composer(search)
    overrides = [str(parse(argument).input_line) for argument in args.overrides]
    is_search = any(key_of(argument) == "tune" and parse(argument).value() is not None for argument in overrides)
    is_multirun = args.multirun or is_search

    if args.cfg == "job" and is_multirun:
        _print_jobs(composer, overrides)
        return
    if args.cfg == "job":
        with suppress(MissingSetting):
            # Hydra would print a config with mistakes in it, or without the task that its model needs.
            overrides += _task_added_for_model(composer.compose(overrides), overrides)
    flags = _hydra_flags(args, is_multirun)
    try:
        _run_hydra(flags, overrides, composer)
    except (NeedsOtherTask, *COMPOSITION_ERRORS) as error:
        # Either the config has a mistake, which the composer names better than Hydra does and raises,
        # or the model needs another task than the default, and Hydra gets a second try with that one.
        implied = _task_added_for_model(composer.compose_first(overrides), overrides)
        if not implied:
            if not is_multirun:
                refuse_sweeps(overrides)
            raise UserError(f"Cannot compose the config: {error}") from error
        _run_hydra(flags, overrides + implied, composer)


def _run_hydra(flags: list[str], overrides: list[str], composer: Composer) -> None:
    with ExitStack() as stack:
        hydra_app.run(flags + _for_hydra(overrides, composer, stack), composer.search)


def _task_added_for_model(config: JobConfig, overrides: list[str]) -> list[str]:
    """`["task=link"]` for `model=gae`, which suits no other task. Empty for most models, or if a task was typed."""
    if "task" in map(key_of, overrides):
        return []
    return [argument for argument in config.overrides if key_of(argument) == "task"]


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


def _hydra_flags(args: argparse.Namespace, is_multirun: bool) -> list[str]:
    only_prints = args.cfg or args.info or args.shell_completion or args.hydra_help
    if (args.resolve or args.package) and not args.cfg:
        raise UserError("--resolve and --package go with --cfg.")
    if sum(map(bool, (args.cfg, args.info, args.shell_completion, args.run, args.multirun))) > 1:
        raise UserError("Give only one of --run, --multirun, --cfg, --info and --shell-completion.")
    switches = {
        "--multirun": is_multirun and not only_prints,
        "--resolve": args.resolve,
        "--shell-completion": args.shell_completion,
        "--hydra-help": args.hydra_help,
    }
    options = {"--cfg": args.cfg, "--package": args.package, "--info": args.info}
    flags = [flag for flag, is_on in switches.items() if is_on]
    return flags + [f"{flag}={value}" for flag, value in options.items() if value]


def _for_hydra(overrides: list[str], composer: Composer, stack: ExitStack) -> list[str]:
    # Hydra checks a sweep's fixed keys against the default groups, so `model=gat,gatv2 model.conv.heads=4` would fail.
    first_choices = [first_value(a, composer.loader) for a in overrides if is_sweep(a) and composer.is_group(a)]
    arguments = [*first_choices, *overrides]
    config_path = composer.search.config_path
    if config_path is not None and is_job(config_path):
        arguments.insert(0, USE_OUR_RUNTIME)
    if torchrun_place().rank > 0:  # only rank 0's folder is kept
        scratch = literal(stack.enter_context(tempfile.TemporaryDirectory()))
        arguments += [f"hydra.run.dir={scratch}", f"hydra.sweep.dir={scratch}"]
    return arguments


def _print_jobs(composer: Composer, overrides: list[str]) -> None:
    first = composer.compose_first(overrides)
    configs = [first] if first.tune else [composer.compose(job) for job in expand(overrides, composer.loader)]
    print(yaml.safe_dump_all([config.as_tree() for config in configs], sort_keys=False))


def _list_of_groups(composer: Composer) -> str:
    lines = [f"  {group}: {', '.join(composer.options(group))}" for group in GROUPS]
    return "\n".join(["groups:", *(textwrap.fill(line, 100, subsequent_indent="      ") for line in lines)])
