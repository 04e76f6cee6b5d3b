"""The settings of the loader and the loss."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gnnbench.errors import UserError
from gnnbench.own_code import OwnCodeSettings
from gnnbench.settings import Count, NonNegative, Positive, Rate, Settings

Fanout = Annotated[list[Count | Literal[-1]], Field(min_length=1)]


class LoaderSettings(Settings):
    batch_size: Count | None = None  # null is one step an epoch, on all the training items
    fanout: Fanout | None = None  # neighbours sampled at each hop; -1 is all; the last number goes for further hops
    replace: bool = False  # a node with too few neighbours fills up with repeats


class LossSettings(OwnCodeSettings):
    """A built-in loss, or with a `_target_` a user's function or module `(outputs, y)`."""

    kind: Literal["auto", "mae", "huber"] = "auto"  # auto is cross-entropy, or the squared error for values
    label_smoothing: Rate = 0.0
    class_weights: Literal["balanced"] | Annotated[list[Positive], Field(min_length=1)] | None = None
    delta: Positive | None = None  # where Huber's loss turns from squared to linear

    @model_validator(mode="after")
    def _check_options_suit_the_kind(self) -> Self:
        if self.target_name and self.kind != "auto":
            raise UserError(f"Choose either loss={self.kind} or loss._target_={self.target_name}, not both.")
        if self.delta is not None and self.kind != "huber" and not self.target_name:
            raise UserError("loss.delta is an option of loss=huber.")
        return self


class ExtraLossSettings(OwnCodeSettings):
    """A user's term that is added to the training loss."""

    weight: NonNegative = 1.0

    @model_validator(mode="after")
    def _check_there_is_a_term(self) -> Self:
        if self.weight != 1 and not self.target_name:
            raise UserError("extra_loss.weight needs extra_loss._target_, the function or module that it weighs.")
        return self
