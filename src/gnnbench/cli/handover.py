"""Hand the parsed command line to Hydra in a form that it takes, and put its errors into plain words."""

import argparse
import tempfile
from contextlib import ExitStack, suppress

import yaml

from gnnbench.cli import hydra_app
from gnnbench.config.compose import COMPOSITION_ERRORS, Composer
from gnnbench.config.defaults import USE_OUR_RUNTIME
from gnnbench.config.job import JobConfig, NeedsOtherTask
from gnnbench.config.overrides import expand, first_value, is_sweep, key_of, literal, parse, refuse_sweeps
from gnnbench.config.search import ConfigSearch
from gnnbench.errors import MissingSetting, UserError
from gnnbench.machine import torchrun_place
from gnnbench.runs.folder import is_job


def hand_to_hydra(args: argparse.Namespace) -> None:
    search = ConfigSearch(tuple(args.config_dir), args.config_path, args.config_name.removesuffix(".yaml"))
    composer = Composer(search)
    overrides = [str(parse(argument).input_line) for argument in args.overrides]
    is_search = any(key_of(argument) == "tune" and parse(argument).value() is not None for argument in overrides)
    is_multirun = args.multirun or is_search

    if args.cfg == "job" and is_multirun:
        _print_jobs(composer, overrides)
        return
    if not args.shell_completion:
        overrides += _default_model(composer, overrides)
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


def _default_model(composer: Composer, overrides: list[str]) -> list[str]:
    """`["model=auto"]` if that is the default of every job. Where the jobs may differ, the sweeper decides for each."""
    first_job = [first_value(argument, composer.loader) for argument in overrides]
    model = composer.default_model(first_job)
    if not model.is_auto:
        return []
    swept = [*map(key_of, filter(is_sweep, overrides)), *composer.in_files(first_job).swept]
    jobs_may_differ = any(composer.is_group(f"{key}=any") for key in swept)
    return model.overrides() if model.is_asked_for or not jobs_may_differ else []


def _task_added_for_model(config: JobConfig, overrides: list[str]) -> list[str]:
    """`["task=link"]` for `model=gae`, which suits no other task. Empty for most models, or if a task was typed."""
    if "task" in map(key_of, overrides):
        return []
    return [argument for argument in config.overrides if key_of(argument) == "task"]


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
