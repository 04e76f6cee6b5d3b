"""Combine the runs' comparisons with their baselines, and say in plain words what they show."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence

from gnnbench.runs.records import MODEL, Comparison, Finding, Result, RunRecord, Verdict

CONFIDENCE = 0.95
ROUNDING = 1e-9  # a smaller lead is none
MOST_DECIMALS = 10


def verdict_of(runs: Sequence[RunRecord], result: Result) -> Verdict | None:
    """`result` gives only names. There is no verdict unless every run was compared with baselines."""
    model = result["model"]
    baseline = _finding(runs, "baseline")
    if baseline is None:
        return None
    verdict = Verdict(text=_about_baseline(baseline, model, result["metric"], len(runs)), baseline=baseline)
    if edges := _finding(runs, "edges"):
        verdict["edges"] = edges
        verdict["text"] += " " + _about_edges(edges, model)
    elif result["task"] == "forecast":
        verdict["text"] += " " + _about_edges_in_forecast(baseline)
    return verdict


def _finding(runs: Sequence[RunRecord], question: str) -> Finding | None:
    if not all(question in run.get("comparisons", {}) for run in runs):
        return None
    comparisons = [run["comparisons"][question] for run in runs]
    leads = [own["lead"] for own in comparisons if own["lead"] is not None]
    lead = statistics.fmean(leads) if len(leads) == len(runs) else None
    margin = None if lead is None else _margin(runs, comparisons, leads)
    return Finding(
        first=_commonest_first([own["first"] for own in comparisons]),
        second=_commonest_first([own["second"] for own in comparisons]),
        lead=lead,
        margin=margin,
        beyond_noise=lead is not None and margin is not None and abs(lead) > margin + ROUNDING,
    )


def _margin(runs: Sequence[RunRecord], comparisons: list[Comparison], leads: list[float]) -> float | None:
    """Half the confidence interval of the mean lead. Its noise comes from the test items and from training.

    More runs average out the second kind. They average out the first only as far as their test items differ.
    """
    from scipy.special import stdtrit as t_quantile  # slow to import, and most commands need no verdict

    errors = [own["standard_error"] for own in comparisons if own["standard_error"] is not None]
    if len(errors) < len(runs):
        return None
    within_a_run = statistics.fmean(error**2 for error in errors)
    between_runs = statistics.variance(leads) if len(runs) > 1 else 0.0
    num_splits = len({run["split"] for run in runs})
    sizes = runs[0]["sizes"]
    overlap = sizes["test"] / (sizes["train"] + sizes["val"])  # Nadeau and Bengio's correction for resampled splits
    from_items = within_a_run * min(1 / num_splits + overlap, 1)
    if num_splits == 1:
        from_training = between_runs / len(runs)
    else:  # the runs differ by their items too, which has been counted
        from_training = max(between_runs - within_a_run, 0) * (1 / len(runs) + overlap)

    variance = from_items + from_training
    if variance < ROUNDING**4:
        return 0.0
    # Welch and Satterthwaite's degrees of freedom.
    uncertainty = from_items**2 / (comparisons[0]["groups"] - 1) + from_training**2 / max(len(runs) - 1, 1)
    return float(t_quantile(variance**2 / uncertainty, (1 + CONFIDENCE) / 2)) * math.sqrt(variance)


def _about_baseline(finding: Finding, model: str, metric: str, num_runs: int) -> str:
    lead = finding["lead"]
    best = f"the best baseline ({_names(finding['second'], model)})"
    if lead is None:
        return f"{model} cannot be compared with {best}: {metric} is undefined on the test items."
    on_test = f"in test {metric}" + (f" over {num_runs} runs" if num_runs > 1 else "")
    if abs(lead) <= ROUNDING:
        return f"{model} is level with {best} {on_test}."
    sentence = f"{model} is {_distance(finding)} {best} {on_test}"
    if finding["margin"] is None:
        return f"{sentence}, but the test items are too few to tell that from noise."
    return f"{sentence}, which is {'beyond' if finding['beyond_noise'] else 'within'} noise ({_noise(finding)})."


def _about_edges(finding: Finding, model: str) -> str:
    lead = finding["lead"]
    if lead is None or finding["margin"] is None:
        return "There is no telling whether the edges helped."
    helped = finding["beyond_noise"] and lead > 0
    with_edges = f"the best method with them ({_names(finding['first'], model)})"
    without = f"the best without ({_names(finding['second'], model)})"
    opening = "The edges helped" if helped else "There is no sign that the edges helped"
    if abs(lead) <= ROUNDING:
        return f"{opening}: {with_edges} is level with {without}."
    side = "beyond" if finding["beyond_noise"] else "within"
    return f"{opening}: {with_edges} is {_distance(finding)} {without}, {side} noise ({_noise(finding)})."


def _about_edges_in_forecast(baseline: Finding) -> str:
    """A network differs from a forecast's baselines in more than the edges, so its lead proves nothing about them."""
    if baseline["beyond_noise"] and (baseline["lead"] or 0) > 0:
        return "No baseline uses the edges, so they may be what helped."
    return "No baseline uses the edges, and there is no sign that they helped."


def _commonest_first(names: list[str]) -> list[str]:
    return [name for name, _ in Counter(names).most_common()]


def _names(names: list[str], model: str) -> str:
    return " or ".join(model if name == MODEL else name for name in names)


def _distance(finding: Finding) -> str:
    lead = finding["lead"] or 0
    return f"{_number(abs(lead))} {'ahead of' if lead > 0 else 'behind'}"


def _noise(finding: Finding) -> str:
    return f"± {_number(finding['margin'] or 0)}"


def _number(size: float) -> str:
    """With two significant digits, or whole."""
    decimals = 1 - math.floor(math.log10(size)) if size else 0
    return f"{size:,.{min(max(decimals, 0), MOST_DECIMALS)}f}"
