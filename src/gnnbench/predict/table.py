"""Which table of predictions goes with which task."""

from collections.abc import Callable

from gnnbench.errors import UserError
from gnnbench.predict.forecasts import forecast_table
from gnnbench.predict.labels import label_columns, label_table, mean_predictions
from gnnbench.predict.links import link_table
from gnnbench.predict.request import Request
from gnnbench.predict.scores import describe_score
from gnnbench.predict.trained import Columns, Trained
from gnnbench.tasks.settings import (
    EdgeSettings,
    ForecastSettings,
    GraphSettings,
    LinkSettings,
    NodeSettings,
    TaskSettings,
)

TABLES: dict[type[TaskSettings], Callable[[Trained, Request], Columns]] = {
    NodeSettings: label_table,
    EdgeSettings: label_table,
    GraphSettings: label_table,
    LinkSettings: link_table,
    ForecastSettings: forecast_table,
}


def prediction_table(trained: Trained, request: Request) -> Columns:
    _check(trained, request)
    return TABLES[type(trained.config.task)](trained, request)


def table_and_score(trained: Trained, request: Request) -> tuple[Columns, str | None]:
    """The table, and for new data that may have labels, a sentence on how well it predicts them."""
    if not trained.is_new_data or trained.config.task.labels_on is None:
        return prediction_table(trained, request), None
    _check(trained, request)
    predictions = mean_predictions(trained)
    return label_columns(trained, predictions), describe_score(trained, predictions)


def _check(trained: Trained, request: Request) -> None:
    make_table = TABLES[type(trained.config.task)]
    if request.pairs is not None and make_table is not link_table:
        task = trained.config.names.task
        raise UserError(f"Only a model of task=link scores given pairs, and this one is of task={task}.")
    if request.nodes is not None and (make_table is not link_table or request.pairs is not None or request.examples):
        raise UserError("--nodes limits the new links that a model of task=link lists, so it goes with --top alone.")
    if request.top < 1:
        raise UserError("top must be at least 1.")
    if request.examples and trained.is_new_data:
        raise UserError("The examples behind a run's scores need the data that it was trained on.")
