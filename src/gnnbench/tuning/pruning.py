"""Stop runs that are behind the median of the finished trials."""

from collections.abc import Sequence

import numpy as np

from gnnbench.runs.folder import JobFolder
from gnnbench.runs.records import lower_is_better

MIN_TRIALS = 5


def pruning_thresholds(finished: Sequence[JobFolder]) -> dict[int, dict[int, float]]:
    """By seed and then by epoch: the validation score that a run must have reached, to go on.

    They are fixed before a trial starts, so what is pruned does not depend on the workers or their timing.
    """
    with_epochs = [job for job in finished if job.result()["runs"][0]["epochs"]]
    if len(with_epochs) < MIN_TRIALS:
        return {}
    result = with_epochs[0].result()
    best = min if lower_is_better(result) else max
    thresholds = {}
    for run in result["runs"]:
        curves = [job.run(run["seed"]).curves()[f"{result['metric']}/val"] for job in with_epochs]
        usual_length = int(np.median([len(curve) for curve in curves]))
        epochs = sorted({usual_length // 3, 2 * usual_length // 3} - {0})
        thresholds[run["seed"]] = {epoch: float(np.median([best(c[:epoch]) for c in curves])) for epoch in epochs}
    return thresholds
