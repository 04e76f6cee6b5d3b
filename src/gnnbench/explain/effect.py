"""A row of the explanation of one prediction."""

from dataclasses import dataclass

NEGLIGIBLE = 0.02  # of the strongest effect; the members of a group that is weaker are not searched


@dataclass(frozen=True)
class Effect:
    name: str
    kind: str
    value: str  # of a column; or a neighbour's training label
    effect: float  # the prediction, less what it is without this
    spread: float = float("nan")  # the standard deviation over the values that were put in a column's place
