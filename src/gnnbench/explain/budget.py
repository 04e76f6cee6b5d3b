"""How many passes an explanation may take. A pass builds a task, loads the method and predicts.

The cost is estimated from sizes and never timed, so that a slow or busy machine gives the same result.
"""

import numpy as np

from gnnbench.errors import UserError
from gnnbench.explain.probe import Probe

SECONDS = 40
MIN_PASSES = 12
MAX_PASSES = 300

# For a network on one core. All are in seconds.
TO_START = 0.02
PER_EDGE = 2e-7  # to sort and to normalise the graph
PER_CELL = 3e-8  # to change and to scale the features
PER_MESSAGE_CHANNEL = 5e-10
PER_PRODUCT = 1e-10  # of a weight and a state
# Any other method may work out features and run several models.
TO_START_OTHER_METHOD = 0.7
NETWORKS_PER_OTHER_METHOD = 6


def passes_for(probe: Probe, num_items: int, asked: int | None) -> int:
    """For predicting `num_items` in each pass. The user may have `asked` for a number."""
    if asked is None:
        return int(np.clip(SECONDS / _seconds_per_pass(probe, num_items), MIN_PASSES, MAX_PASSES))
    if asked < MIN_PASSES:
        raise UserError(f"An explanation needs at least {MIN_PASSES} passes, not {asked}.")
    return asked


def _seconds_per_pass(probe: Probe, num_items: int) -> float:
    data = probe.data
    model = probe.config.model
    num_cells = sum(array.size for array in (data.x, data.edge_attr, data.series) if array is not None)
    preparing = TO_START + PER_EDGE * data.num_edges + PER_CELL * num_cells

    layer = model.width * (PER_MESSAGE_CHANNEL * data.num_edges + PER_PRODUCT * model.width * data.num_nodes)
    predicting = model.depth * layer
    if probe.config.task.is_temporal:  # each step of each window goes through the graph
        predicting *= num_items * probe.window

    if model.is_network:
        return preparing + predicting
    return TO_START_OTHER_METHOD + NETWORKS_PER_OTHER_METHOD * (preparing + predicting)
