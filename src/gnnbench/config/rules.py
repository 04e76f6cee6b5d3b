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
    bool: """fast normalize_features model.embed model.conv.bias model.conv.improved model.conv.add_self_loops
        model.conv.concat model.conv.root_weight model.conv.project model.conv.normalize
        model.conv.train_eps dataset.attributes model.global_state""",
    str: "data_dir output_dir model.activation",
    str | None: "metric mirror",
    list[str]: "transforms augment",
    Seed: "seed dataset.seed",
    Count: """runs trainer.epochs model.hidden_channels model.num_layers model.output_heads model.conv.heads
        dataset.num_nodes dataset.num_classes dataset.num_features dataset.num_words scheduler.T_max
        scheduler.step_size scheduler.patience task.channels task.stages task.window task.horizon
        dataset.num_graphs dataset.num_steps model.hops model.max_iterations model.updates model.eval_updates
        dataset.num_chains dataset.length""",
    Annotated[int, Field(ge=0)]: "model.conv.degree",
    Count | None: "trainer.patience loader.batch_size",
    Count | Literal["auto"]: "workers threads",
    Annotated[int, Field(ge=2)]: "split.folds",
    Positive: "optimizer.lr optimizer.eps split.val split.test scheduler.gamma model.tolerance model.conv.theta",
    Positive | None: "trainer.clip_norm split.train",
    NonNegative: "optimizer.weight_decay checkpoint_seconds dataset.degree scheduler.eta_min model.conv.negative_slope",
    NonNegative | None: "optimizer.inner_weight_decay",
    Rate: "model.dropout model.conv.dropout optimizer.momentum scheduler.factor task.dropout model.contraction",
    Rate | None: "model.input_dropout",
    Share: """dataset.homophily model.alpha model.conv.alpha model.sample augmentation.drop_edges.p
        augmentation.drop_nodes.p augmentation.mask_features.p""",
    Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]: "device",
    Literal["metric", "loss", "last"]: "trainer.select",
    Literal["batch", "layer", None]: "model.norm model.conv.norm",
    Literal["auto", "dot", "mlp"]: "task.head",
    Literal["sum", "mean", "max", "hierarchical"]: "task.pool",
    Literal["conv", "gru"]: "model.temporal",
    Literal[False, True, "linear"]: "model.skip",
    Literal["cat", "max", "lstm", None]: "model.jumping_knowledge",
    Literal["conv", "linear", "mlp"]: "model.head",
    Literal["sym", "row", None]: "model.normalization model.conv.normalization",
    Literal["none", "nodes_first", "edges_first", "weave"]: "model.order",
    Literal["sum", "mean", "max"]: "model.aggr",
}
KINDS = {key: kind for kind, keys in RULES.items() for key in keys.split()}


def check(config: dict[str, Any]) -> None:
    top_level = {key.partition(".")[0] for key in KINDS} | {"names", "transform"}
    for key in config.keys() - top_level:
        raise UserError(f"A config file sets '{key}', which nothing reads.{did_you_mean(key, top_level)}")
    flat = flatten(config)
    for key, value in flat.items():
        # Someone else's class may give a name like `norm` or `seed` a meaning of its own.
        owner = str(flat.get(key.rpartition(".")[0] + "._target_", "gnnbench."))
        if key in KINDS and (
            owner.startswith(("gnnbench.", "torch.")) or key.endswith(("dropout", "heads", "_layers", "_channels"))
        ):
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
