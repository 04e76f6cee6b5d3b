"""Draw a trial's overrides from the user's ranges and the model's default space."""

from collections.abc import Sequence
from typing import NamedTuple

from hydra.core.override_parser.types import IntervalSweep
from optuna import Trial

from gnnbench.config.compose import Composer
from gnnbench.config.overrides import is_sweep, key_of, parse
from gnnbench.errors import UserError
from gnnbench.runs.settings import flatten

SIGNIFICANT_DIGITS = 3


class TrialOverrides(NamedTuple):
    fixed: list[str]
    drawn: list[str]


def draw(trial: Trial, composer: Composer, arguments: Sequence[str]) -> TrialOverrides:
    """A key that the user has set or swept is left out of the default space."""
    fixed = [argument for argument in arguments if not is_sweep(argument)]
    drawn = [_draw_one(trial, composer, argument) for argument in arguments if is_sweep(argument)]
    config = composer.compose(fixed + drawn)
    assert config.tune is not None
    if not config.tune.default_space:
        return TrialOverrides(fixed, drawn)

    model = config.names.model
    space = config.tune.space
    ranges = {key_of(line): line for line in [*space.get("all", []), *space.get(model, [])]}
    free_keys = flatten(config.as_tree()).keys() - set(map(key_of, arguments))
    drawn += [_draw_one(trial, composer, line, prefix=f"{model}: ") for key, line in ranges.items() if key in free_keys]
    return TrialOverrides(fixed, drawn)


def _draw_one(trial: Trial, composer: Composer, argument: str, prefix: str = "") -> str:
    override = parse(argument, composer.loader)
    key = override.get_key_element()
    name = prefix + key  # Optuna's name for the parameter
    sweep = override.value()
    if isinstance(sweep, IntervalSweep):
        return f"{key}={_draw_from_interval(trial, name, sweep, argument)}"
    values = list(override.sweep_string_iterator())
    if override.is_range_sweep():  # drawn by position, so that Optuna knows their order
        return f"{key}={values[trial.suggest_int(name, 0, len(values) - 1)]}"
    return f"{key}={trial.suggest_categorical(name, values)}"


def _draw_from_interval(trial: Trial, name: str, interval: IntervalSweep, argument: str) -> float:
    low, high = interval.start, interval.end
    assert low is not None and high is not None
    log = "log" in interval.tags
    if low > high or (log and low <= 0):
        raise UserError(f"{argument} must go from low to high, and on a log scale start above 0.")
    if isinstance(low, int):
        return trial.suggest_int(name, low, int(high), log=log)
    return float(f"{trial.suggest_float(name, low, high, log=log):.{SIGNIFICANT_DIGITS}g}")
