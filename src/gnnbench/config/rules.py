"""The types and ranges of settings. Their defaults are in the YAML files."""

from functools import cache
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, TypeAdapter, ValidationError

from gnnbench.errors import UserError, did_you_mean
from gnnbench.runs.settings import flatten

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(ge=0, le=1)]

RULES: dict[Any, str] = {
    bool: """
        dataset.attributes fast loader.replace model.conv.add_self_loops model.conv.bias model.conv.concat
        model.conv.improved model.conv.normalize model.conv.project model.conv.root_weight model.conv.train_eps
        model.embed model.global_state model.norm_last normalize_features split.inductive split.safeguards
        task.self_pairs tune.default_space tune.prune
    """,
    str: "data_dir model.activation output_dir",
    str | None: "metric mirror",
    list[str]: "augment keep_features transforms",
    Annotated[list[Count | Literal[-1]], Field(min_length=1)]: "loader.fanout",
    Seed: "dataset.seed seed",
    Seed | None: "split.seed",
    Count: """
        dataset.length dataset.num_chains dataset.num_classes dataset.num_features dataset.num_graphs
        dataset.num_nodes dataset.num_steps dataset.num_words model.conv.K model.conv.heads model.conv.hops
        model.eval_updates model.hidden_channels model.hops model.max_iterations model.num_layers model.output_heads
        model.updates runs scheduler.T_max scheduler.patience scheduler.step_size task.channels
        task.consistency.draws task.horizon task.stages task.window trainer.epochs tune.final_runs tune.round
        tune.trials
    """,
    Annotated[int, Field(ge=0)]: "model.conv.degree",
    Count | None: "loader.batch_size trainer.patience",
    Count | Literal["auto"]: "threads workers",
    Annotated[int, Field(ge=2)]: "split.folds",
    Positive: """
        model.conv.theta model.tolerance optimizer.eps optimizer.lr scheduler.gamma split.test split.val
        task.consistency.temperature
    """,
    Positive | None: "split.train trainer.clip_norm",
    NonNegative: """
        checkpoint_seconds dataset.degree model.conv.negative_slope optimizer.weight_decay scheduler.eta_min
        task.consistency.weight
    """,
    NonNegative | None: "optimizer.inner_weight_decay",
    Rate: """
        model.contraction model.conv.dropout model.conv.node_dropout model.dropout optimizer.momentum
        scheduler.factor task.dropout
    """,
    Rate | None: "model.input_dropout",
    Share: """
        augmentation.drop_edges.p augmentation.drop_nodes.p augmentation.mask_features.p dataset.homophily
        model.alpha model.conv.alpha model.sample
    """,
    Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]: "device",
    Literal["metric", "loss", "last"]: "trainer.select",
    Literal["batch", "layer", None]: "model.conv.norm model.norm",
    Literal["auto", "dot", "mlp"]: "task.head",
    Literal["sum", "mean", "max", "hierarchical"]: "task.pool",
    Literal["conv", "gru"]: "model.temporal",
    Literal[False, True, "linear"]: "model.skip",
    Literal["cat", "max", "lstm", None]: "model.jumping_knowledge",
    Literal["conv", "linear", "mlp"]: "model.head",
    Literal["sym", "row", None]: "model.conv.normalization model.normalization",
    Literal["none", "nodes_first", "edges_first", "weave"]: "model.order",
    Literal["sum", "mean", "max"]: "model.aggr",
}
KINDS = {key: kind for kind, keys in RULES.items() for key in keys.split()}


LISTS = {"transforms": "transform", "augment": "augmentation"}  # each with the section that holds its options
SECTIONS = {key.partition(".")[0] for key in KINDS} | {"names", "usual", "fits", "published", *LISTS.values()}


def check(config: dict[str, Any]) -> None:
    for key in config.keys() - SECTIONS:
        raise UserError(f"A config file sets '{key}', which nothing reads.{did_you_mean(key, SECTIONS)}")
    check_values(flatten(config))
    for key, section in LISTS.items():
        for name in set(config[key]) - config[section].keys():
            options = config[section]
            raise UserError(f"{key} has no '{name}'.{did_you_mean(name, options)} Choose from: {', '.join(options)}.")
    model, task, fits = config["names"]["model"], config["names"]["task"], config["fits"]
    if task in config["usual"]["tasks"] and task not in fits["tasks"]:
        raise UserError(f"model={model} does not fit task={task}: {fits['because']}.")
    if config["loader"].get("fanout") and task in ("graph", "forecast"):
        raise UserError(f"task={task} trains on whole graphs, so it cannot sample neighbours. Use loader=batches.")
    if config["split"].get("_target_") == "gnnbench.tasks.splits.time" and task != "forecast":
        raise UserError(f"split=time is for task=forecast, and task={task} has no times. Use split=random.")
    if config["split"]["inductive"] and task in ("edge", "link", "forecast"):
        raise UserError(f"split.inductive hides held-out nodes, but task={task} holds out none.")


def check_values(flat: dict[str, Any]) -> None:
    for key, value in flat.items():
        # Someone else's class may give a name like `norm` or `seed` a meaning of its own.
        is_ours = str(flat.get(key.rpartition(".")[0] + "._target_", "gnnbench.")).startswith(("gnnbench.", "torch."))
        if key in KINDS and (is_ours or key.endswith(("dropout", "heads", "_layers", "_channels", ".K", "slope"))):
            _check_value(key, value, KINDS[key])


def _check_value(key: str, value: Any, kind: Any) -> None:
    try:
        _adapter(kind).validate_python(value, strict=True)
    except ValidationError as error:
        reasons = " or ".join(problem["msg"].removeprefix("Input should be ") for problem in error.errors())
        reasons = "auto, cpu, cuda or cuda:N" if key == "device" else reasons.replace("None", "null")
        hint = did_you_mean(str(value), [option for option in get_args(kind) if isinstance(option, str)])
        raise UserError(
            f"{key}={'null' if value is None else value} is not allowed: it must be {reasons}.{hint}"
        ) from error


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
