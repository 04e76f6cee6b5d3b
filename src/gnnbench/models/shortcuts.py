"""The work that may be spared around someone else's conv or model. `fast/shortcuts.py` finds out how much that is."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from torch import Tensor

from gnnbench.graph.sparse import Matrix, Sparse
from gnnbench.graph.view import Inputs, Reach, View

log = logging.getLogger(__name__)


@dataclass
class Shortcuts:
    summary: str = ""  # a line for the log
    as_tensor: Callable[[Sparse], Tensor] | None = None  # None if the features must be dense
    hops: Reach = None  # of each conv, or of the whole model
    prunes_in_training: bool = True
    premises: Sequence[Callable[[], bool]] = ()  # of the proof of `hops`
    cheap_dropout: Callable[[int], AbstractContextManager[object]] | None = None  # given the number of nodes

    def reach(self, training: bool) -> Reach:
        if self.hops and not all(holds() for holds in self.premises):
            log.info("The model's options or hooks have changed, so it is not pruned from here on.")
            self.hops = None
        return self.hops if self.prunes_in_training or not training else None

    def features(self, x: Matrix) -> Matrix:
        return self.as_tensor(x) if self.as_tensor and isinstance(x, Sparse) else x

    def inputs(self, view: View, training: bool) -> Inputs:
        """The inputs of a whole model."""
        reach = (len(view.sampler.fanout),) if view.sampler else self.reach(training)
        inputs = view.inputs(reach, sparse=self.as_tensor is not None)
        return inputs._replace(x=self.features(inputs.x))

    def running(self, inputs: Inputs, training: bool) -> AbstractContextManager[object]:
        """The context in which to call a whole model."""
        if training and self.hops and self.cheap_dropout:
            return self.cheap_dropout(inputs.x.shape[0])
        return nullcontext()
