"""What the JSON files of a run folder hold."""

from typing import NotRequired, TypedDict

from gnnbench.tree import Tree

Scores = dict[str, float | None]  # by metric; None where it is undefined, such as ROC AUC on one class
Curves = dict[str, list[float]]  # "loss/train", "loss/val", "accuracy/test", ...: a value for each epoch

LOWER_IS_BETTER = ("rmse", "mae", "log_loss", "loss")  # of the built-in metrics
MODEL = "model"  # stands for the job's own in a comparison


class Comparison(TypedDict):
    """Two methods on the test items of one run, by the job's metric."""

    first: str
    second: str
    lead: float | None  # positive if the first is better; None where the metric is undefined
    standard_error: float | None  # None if the items are too few
    groups: int  # of items, that the error was estimated from


class Finding(TypedDict):
    """One comparison over all the runs. Each run chooses its two methods on validation, so there may be several."""

    first: list[str]
    second: list[str]
    lead: float | None
    margin: float | None  # half the 95% confidence interval
    beyond_noise: bool


class Verdict(TypedDict):
    text: str
    baseline: Finding  # the model against the best baseline
    edges: NotRequired[Finding]  # the best method with edges against the best without


class MemberRecord(TypedDict):
    weight: float  # its share of the blend
    seconds: float
    train: Scores
    val: Scores
    test: Scores


class RunRecord(TypedDict):
    seed: int
    epochs: int  # 0 for a method that has none
    best_epoch: int  # counted from 1
    train: Scores
    val: Scores
    test: Scores
    seconds: float
    split: str  # fingerprint of this run's split
    sizes: dict[str, int]  # items in each split
    members: NotRequired[dict[str, MemberRecord]]  # of an ensemble, by name
    pruned: NotRequired[bool]  # stopped by a search for being behind
    baselines: NotRequired[dict[str, dict[str, Scores]]]  # by name, then by split
    comparisons: NotRequired[dict[str, Comparison]]  # "baseline" and "edges", as in the verdict


class Result(TypedDict):
    format: int
    dataset: str
    model: str
    task: str
    metric: str
    lower_is_better: NotRequired[bool]  # for that metric; release 0.1.0 does not write it
    runs: list[RunRecord]
    seconds: dict[str, float]
    fingerprint: dict[str, str]  # "data" before transforms, and "split" over all the runs
    settings: Tree  # what bears on the scores, apart from seeds: {"model": "gat", "optimizer.lr": ...}
    versions: dict[str, str]
    device: str
    threads: int
    commit: str | None
    code: NotRequired[str | None]  # fingerprint of the user's own code
    verdict: NotRequired[Verdict]


def lower_is_better(result: Result) -> bool:
    """The direction of a result's metric. It is stored, so that a user's metric need not be imported."""
    return bool(result.get("lower_is_better", result["metric"] in LOWER_IS_BETTER))
