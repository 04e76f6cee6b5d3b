"""Draw a trial's overrides from the user's ranges and the model's default space."""

from collections.abc import Sequence
from typing import Any

from optuna import Trial

from gnnbench.config.compose import Composer
from gnnbench.config.overrides import parse
from gnnbench.errors import UserError
from gnnbench.runs.settings import flatten


def draw(trial: Trial, composer: Composer, arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The fixed overrides and the drawn ones. Whatever the user set or swept is left out of the default space."""
    fixed = [argument for argument in arguments if not parse(argument, composer.loader).is_sweep_override()]
    drawn = [_draw(trial, composer, argument) for argument in arguments if argument not in fixed]
    config = composer.compose(fixed + drawn)
    space = config["tune"]["space"]
    ranges = {parse(line).key_or_group: line for line in [*space["all"], *space.get(config["names"]["model"], [])]}
    free = flatten(config).keys() - {parse(argument, composer.loader).key_or_group for argument in arguments}
    defaults = [line for key, line in ranges.items() if key in free and config["tune"]["default_space"]]
    return fixed, drawn + [_draw(trial, composer, line, scope=f"{config['names']['model']}: ") for line in defaults]


def _draw(trial: Trial, composer: Composer, argument: str, scope: str = "") -> str:
    override = parse(argument, composer.loader)
    key = override.get_key_element()
    sweep: Any = override.value()
    value: Any
    if override.is_interval_sweep() and (sweep.start > sweep.end or ("log" in sweep.tags and sweep.start <= 0)):
        raise UserError(f"{argument} must go from low to high, and on a log scale start above 0.")
    if override.is_interval_sweep() and isinstance(sweep.start, int):
        value = trial.suggest_int(scope + key, sweep.start, sweep.end, log="log" in sweep.tags)
    elif override.is_interval_sweep():
        value = float(f"{trial.suggest_float(scope + key, sweep.start, sweep.end, log='log' in sweep.tags):.3g}")
    elif override.is_range_sweep():  # drawn by position, which keeps their order
        values = list(override.sweep_string_iterator())
        value = values[trial.suggest_int(scope + key, 0, len(values) - 1)]
    else:
        value = trial.suggest_categorical(scope + key, list(override.sweep_string_iterator()))
    return f"{key}={value}"
