"""Stop runs that are behind the median of the finished trials."""

from collections.abc import Sequence

import numpy as np

from gnnbench.runs.folder import JobFolder, lower_is_better

MIN_TRIALS = 5


def bars(finished: Sequence[JobFolder]) -> dict[int, dict[int, float]]:
    """By seed and then by epoch: the validation score that a run must have reached, to go on.

    They are fixed before a trial starts, so what is pruned does not depend on the workers or their timing.
    """
    if len(finished) < MIN_TRIALS:
        return {}
    result, found = finished[0].result(), {}
    best = min if lower_is_better(result["metric"]) else max
    for seed in (run["seed"] for run in result["runs"]):
        curves = [job.run(seed).curves()[f"{result['metric']}/val"] for job in finished]
        usual = int(np.median([len(curve) for curve in curves]))
        epochs = {usual // 3, 2 * usual // 3} - {0}
        found[seed] = {epoch: float(np.median([best(curve[:epoch]) for curve in curves])) for epoch in sorted(epochs)}
    return found
