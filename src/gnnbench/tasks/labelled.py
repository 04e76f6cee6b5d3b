"""What the tasks with given labels share, whether those are on nodes, edges or graphs."""

import numpy as np

from gnnbench.data.dataset import SPLITS, Dataset, Labels, Level
from gnnbench.errors import UserError
from gnnbench.tasks.copies import copy_keys, graph_of_labelled_nodes
from gnnbench.tasks.dividing import Items
from gnnbench.tasks.features import moments
from gnnbench.tasks.hard_targets import Adaptation, adaptation_for
from gnnbench.tasks.targets import Classes, Flags, Target, Values
from gnnbench.tasks.task import Examples, Task
from gnnbench.tasks.timeline import NEVER, Timeline, cuts_for, splits_by_time
from gnnbench.tasks.value_scales import ScaledValues, on_scales


class LabelledTask(Task):
    """An item is the position of a node, an edge or a graph in `labels`."""

    labels: Labels
    periods: list[tuple[Dataset, np.ndarray]]  # of a split by time: each part's graph, and the nodes [N] in it

    def _use_labels(self, data: Dataset, level: Level) -> Dataset:
        """Set `labels`, `examples` and `target`. Returns the data without any features that leak."""
        labels = _labels_on(level, data)
        strata = np.full(len(labels.y), -1)
        strata[labels.known] = labels.y[labels.known] if labels.kind == "classes" else 0
        is_training = self.options.split is not None
        if is_training and labels.kind == "classes" and len(np.unique(strata[labels.known])) < 2:
            raise UserError(
                "The labels have fewer than two classes. Number them from 0: a negative one means no label."
            )

        items = Items(
            noun=f"labelled {level}s",
            strata=strata,
            given=labels.splits,
            y=labels.y,
            graphs=graph_of_labelled_nodes(data, labels),
            copy_keys=lambda: copy_keys(data, labels),
            smiles=_smiles(data) if level == "graph" else None,
            data=data,
            pairs=labels.pairs,
        )
        timeline = None
        if splits_by_time(self.options.split, data, has_own_split=labels.splits is not None):
            timeline = Timeline.of(data)
            times = timeline.of_items(data, labels)
            cuts = cuts_for(times[labels.known], self.options.split, data, items.noun)
            self.validation_end = cuts.test
            parts = cuts.parts(times, strata >= 0)
        else:
            parts = self._split(items)
        self.examples = {name: Examples(part, labels.y[part]) for name, part in zip(SPLITS, parts, strict=True)}
        self.adaptation = self._adaptation_for(labels, None if timeline else items)
        self.target = self._target_for(labels)
        self.target.calibration = self.fitted.values.get("calibration")
        self.target.thresholds = self.fitted.values.get("thresholds")

        all_but_test = np.setdiff1d(labels.known, self.examples["test"].items)
        screened = self._without_leaks(data, all_but_test)
        if timeline is None:
            screened = self._without_unseen(screened)
            self.periods = []
        else:
            screened = self._without_unseen(screened, timeline.nodes < cuts.val, timeline.edges < cuts.val)
            self.periods = [(screened.with_edges(timeline.edges < end), timeline.nodes < end) for end in (*cuts, NEVER)]
        self.labels = _labels_on(level, screened)
        return screened

    def _adaptation_for(self, labels: Labels, items: Items | None) -> Adaptation:
        """`items` are given where another seed would split them otherwise."""
        options = self.options
        if "adaptation" in self.fitted.values:
            return self.fitted.values["adaptation"]
        if self.fitted.is_of_finished_run or options.split is None or not (options.own_data and options.adapt_target):
            return Adaptation()
        train_y = self.examples["train"].y
        first_train_y = train_y
        if items is not None and options.first_split_seed != options.split_seed:
            first_train_y = labels.y[self._split(items, options.first_split_seed)[0]]
        return self.fitted.get_or_fit("adaptation", lambda: adaptation_for(labels, train_y, first_train_y, options))

    def _target_for(self, labels: Labels) -> Target:
        width = len(labels.names)
        if labels.kind == "classes":
            return Classes(width, positive=self.adaptation.get("positive", 1))
        if labels.kind == "labels":
            return Flags(width)
        train_y = self.examples["train"].y
        if columns := tuple(self.adaptation.get("columns", ())):
            scale = self.fitted.get_or_fit("target", lambda: moments(on_scales(train_y, columns)))
            return ScaledValues(width, scale["mean"], scale["std"], columns=columns)
        scale = self.fitted.get_or_fit("target", lambda: moments(train_y))
        return Values(width, scale["mean"], scale["std"])


def _smiles(data: Dataset) -> np.ndarray | None:
    """PyG's molecules, such as those of `from_smiles`, carry their SMILES as an attribute."""
    return data.graph_attrs.get("smiles") if data.smiles is None else data.smiles


def _labels_on(level: Level, data: Dataset) -> Labels:
    labels = data.labels
    if labels is not None and labels.level == level:
        return labels
    if data.series is not None:
        instead = "a time series (task=forecast)"
    elif labels is None:
        instead = "none (task=link needs none)"
    else:
        instead = f"them on {labels.level}s (task={labels.level})"
    raise UserError(f"task={level} needs labels on {level}s, and this data has {instead}.")
