"""One run: fit a job's method with one seed, score it, and fill the run's folder."""

import logging
import time
from contextlib import closing
from functools import partial

from gnnbench.baselines.scoring import score_baselines
from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset
from gnnbench.jobs import build
from gnnbench.jobs.evaluate import fit_chances, outputs_for
from gnnbench.jobs.save import save_run
from gnnbench.jobs.unread import log_unread_settings
from gnnbench.runs.messages import Epoch, Listener, RunId
from gnnbench.runs.settings import scored_settings
from gnnbench.tasks.finishing import finish_target
from gnnbench.training.events import Events

log = logging.getLogger(__name__)

MILESTONES = 10  # in a whole run
SECONDS_BETWEEN_MESSAGES = 0.1


def train_run(run: RunId, config: JobConfig, data: Dataset, notify: Listener) -> None:
    """Start the run, or go on from its checkpoint."""
    log_unread_settings(config, data)
    task = build.task(config, data, run.seed)
    method = build.method(config, task.before_test())
    folder = run.folder.path

    with closing(Events(folder, scored_settings(config.as_tree()))) as events:
        history = method.fit(folder, _Progress(run, events, notify))
        method.save(folder)
        outputs = outputs_for(task, method, partial(build.loaded_method, config, folder))
        finish_target(task, outputs[task.rows_of("val")])
        fit_chances(task, method, outputs)
        scores = task.scores(outputs, [task.metric])
        selected = {f"{task.metric}/selected_{split}": scores[split][task.metric] for split in ("val", "test")}
        events.add(history.best_epoch, selected)

    baselines = score_baselines(task, config, data, outputs)
    save_run(run.folder, data, task, history, outputs, baselines)
    (folder / "checkpoint.safetensors").unlink(missing_ok=True)


class _Progress:
    """Sends a method's epochs to TensorBoard, to the job's log and to the screen."""

    def __init__(self, run: RunId, events: Events, notify: Listener) -> None:
        self.run = run
        self.events = events
        self.notify = notify
        self.last_shown = 0.0

    def log(self, epoch: int, values: dict[str, float]) -> None:
        self.events.add(epoch, values)

    def show(self, epoch: int, max_epochs: int, values: dict[str, float]) -> None:
        is_milestone = epoch % max(max_epochs // MILESTONES, 1) == 0
        if not is_milestone and time.monotonic() - self.last_shown < SECONDS_BETWEEN_MESSAGES:
            return
        self.last_shown = time.monotonic()
        message = Epoch(self.run, epoch, max_epochs, values, is_milestone)
        self.notify(message)
        if is_milestone:
            log.debug("epoch %d  %s", epoch, message.text)
