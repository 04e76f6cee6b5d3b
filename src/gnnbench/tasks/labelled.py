"""What the tasks with given labels share, whether those are on nodes, edges or graphs."""

import numpy as np

from gnnbench.data.dataset import SPLITS, Dataset, Labels, Level
from gnnbench.errors import UserError
from gnnbench.tasks.copies import copy_keys, graph_of_labelled_nodes
from gnnbench.tasks.dividing import Items
from gnnbench.tasks.features import moments
from gnnbench.tasks.targets import Classes, Flags, Target, Values
from gnnbench.tasks.task import Examples, Task


class LabelledTask(Task):
    """An item is the position of a node, an edge or a graph in `labels`."""

    labels: Labels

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
        parts = self._split(items)
        self.examples = {name: Examples(part, labels.y[part]) for name, part in zip(SPLITS, parts, strict=True)}
        self.target = self._target_for(labels)

        all_but_test = np.setdiff1d(labels.known, self.examples["test"].items)
        screened = self._without_leaks(data, all_but_test)
        self.labels = _labels_on(level, screened)
        return screened

    def _target_for(self, labels: Labels) -> Target:
        width = len(labels.names)
        if labels.kind == "classes":
            return Classes(width)
        if labels.kind == "labels":
            return Flags(width)
        scale = self.fitted.get_or_fit("target", lambda: moments(self.examples["train"].y))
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
