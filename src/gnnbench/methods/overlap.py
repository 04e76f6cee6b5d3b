"""Make sure that the run which `init_from` names has not learnt what this run is tested on."""

import logging

from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import node_fingerprint
from gnnbench.errors import UserError
from gnnbench.runs.files import read_json
from gnnbench.runs.folder import JobFolder, RunFolder
from gnnbench.tasks.task import Task

log = logging.getLogger(__name__)

IF_OTHER_DATA = "If that was other data with the same nodes, add init_overlap=allow."


def run_without_overlap(job: JobFolder, source: JobConfig, task: Task, config: JobConfig) -> RunFolder:
    """The run with this run's seed, or else each in turn. On the same labels or links, one with the same split."""
    records = job.result()["runs"]
    first = (task.options.seed - source.seed) % len(records)
    records = records[first:] + records[:first]
    usual = job.run(records[0]["seed"])
    if config.init_overlap == "allow":
        log.info("With init_overlap=allow, the scores are honest only if that run never saw the held-out items.")
        return usual
    about_data = read_json(usual.path / "fitted.json")["data"]
    if about_data["nodes"] != node_fingerprint(task.data):
        log.info("init_from was trained on other data. Items that the two share cannot be checked for.")
        return usual

    is_same_task = type(source.task) is type(config.task)
    if config.task.holds_out_links and not is_same_task:
        raise UserError(
            f"init_from was trained on the whole graph, with the links that this run tests on. {IF_OTHER_DATA}"
        )
    if config.split.inductive and not (is_same_task and source.split.inductive):
        raise UserError(f"init_from was trained on the nodes that split.inductive hides. {IF_OTHER_DATA}")
    if not is_same_task:
        return usual
    for record in records:
        if record["split"] == task.split_fingerprint:
            return job.run(record["seed"])
    split_seed = records[0]["seed"] if source.split.seed is None else source.split.seed
    raise UserError(
        "init_from was trained on another split of this data, and so on items that this run tests on. Use its split: "
        f"split={source.names.split} split.seed={split_seed}, with the same options. {IF_OTHER_DATA}"
    )
