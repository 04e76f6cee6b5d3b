"""Read `key=value` arguments with Hydra's grammar, and expand the sweeps among them."""

import itertools
from collections.abc import Sequence
from functools import cache

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override, Quote, QuotedString
from hydra.errors import HydraException, OverrideParseException

from gnnbench.errors import UserError


@cache
def parse(argument: str, loader: ConfigLoader | None = None) -> Override:
    """Only `glob(...)` needs the `loader`. The result's `input_line` is in a form that Hydra accepts."""
    try:
        return OverridesParser.create(loader).parse_overrides([argument])[0]
    except OverrideParseException as error:
        key, _, value = argument.partition("=")
        if not value or value[0] in "[{'\"":
            raise UserError(
                f"Cannot read '{argument}'. Settings are written key=value, and lists key=[a,b]."
            ) from error
    except HydraException as error:
        raise UserError(str(error)) from error
    # Hydra's grammar has no accents or brackets, but file and column names do.
    return parse(f"{key}={QuotedString(value, Quote.single).with_quotes()}", loader)


def literal(text: str) -> str:
    """Any text as the value of an override, with nothing in it interpreted."""
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def key_of(argument: str) -> str:
    return parse(argument).key_or_group


def is_about_hydra(argument: str) -> bool:
    return key_of(argument).startswith(("hydra.", "hydra/"))


def is_sweep(argument: str) -> bool:
    return parse(argument).is_sweep_override()


def last_of_each_key(arguments: Sequence[str]) -> list[str]:
    """Where a key is given twice, the later value wins."""
    return list({parse(argument).get_key_element(): argument for argument in arguments}.values())


def first_value(argument: str, loader: ConfigLoader) -> str:
    """The argument itself, or for a sweep the same key with its first value."""
    override = parse(argument, loader)
    if not override.is_sweep_override():
        return str(override.input_line)
    sweep = override.value()
    value = sweep.start if isinstance(sweep, IntervalSweep) else next(override.sweep_string_iterator(), "")
    return f"{override.get_key_element()}={value}"


def refuse_sweeps(arguments: Sequence[str]) -> None:
    for argument in filter(is_sweep, arguments):
        raise UserError(f"{argument} is a sweep. Add -m to run it, or quote a value that has a comma.")


def expand(arguments: Sequence[str], loader: ConfigLoader) -> list[list[str]]:
    """The overrides of each job of a sweep: one job for every combination of the swept values."""
    fixed = []
    swept = []
    for argument in last_of_each_key(arguments):
        override = parse(argument, loader)
        if not override.is_sweep_override():
            fixed.append(str(override.input_line))
        elif override.is_discrete_sweep():
            swept.append([f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()])
        else:
            raise UserError(f"{argument} is a range to search. Add tune=optuna, or list its values.")
    jobs = [[*fixed, *combination] for combination in itertools.product(*swept)]
    if not jobs:
        raise UserError("One of the swept keys has no values, so there is nothing to run.")
    return jobs
