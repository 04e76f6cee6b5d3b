"""Further values for each epoch's curves, from a user's function."""

from collections.abc import Collection, Mapping

import torch
from torch import Tensor

from gnnbench.errors import UserError
from gnnbench.networks.objective import OFFERED, Objective
from gnnbench.own_code import OwnCodeSettings, build_callable, names_asked_for, pick


class OwnValues:
    def __init__(self, settings: OwnCodeSettings) -> None:
        self.name = str(settings.target_name)
        self.function = build_callable(settings.code)
        self.asks_for = names_asked_for(self.function, OFFERED, self.name)

    @torch.no_grad()
    def __call__(self, objective: Objective, outputs: Tensor, y: Tensor, taken: Collection[str]) -> dict[str, float]:
        """`outputs` and `y` are those of the validation items. `taken` are the names that have a value already."""
        outputs, y = objective.without_gaps(outputs.clone(), y.clone())
        returned = self.function(**pick(self.asks_for, objective.context | {"outputs": outputs, "y": y}))
        if returned is None:
            return {}
        named = returned if isinstance(returned, Mapping) else {self.name.rpartition(".")[2]: returned}
        for name in named.keys() & taken:
            raise UserError(f"{self.name} returns '{name}', which gnnbench logs itself. Give it another name.")
        try:
            return {str(name): float(value) for name, value in named.items()}
        except (TypeError, ValueError, RuntimeError) as error:
            raise UserError(f"{self.name} must return a number, or a dict of numbers: {error}") from error
