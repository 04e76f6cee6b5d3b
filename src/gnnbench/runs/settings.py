"""The part of a stored config that bears on the scores, as one flat mapping."""

from gnnbench.tree import Tree

# These say how, where or how often a job is run, and not what is trained.
CIRCUMSTANCES = (
    *("format", "seed", "runs", "device", "workers", "threads", "checkpoint_seconds", "data_dir", "mirror"),
    *("output_dir", "names", "derived", "overrides", "cwd", "tune", "pruning", "published", "only_for", "baselines"),
)


def flatten(tree: Tree, prefix: str = "") -> Tree:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`."""
    flat: Tree = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def scored_settings(config: Tree) -> Tree:
    """The names of the chosen groups, and every value that is not one of the circumstances."""
    flat = flatten({key: value for key, value in config.items() if key not in CIRCUMSTANCES})
    values = {key: value for key, value in flat.items() if not key.endswith("_partial_")}
    return config["names"] | {key: value for key, value in values.items() if key not in config["names"]}
