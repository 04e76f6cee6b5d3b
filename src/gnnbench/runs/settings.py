"""The part of a config that bears on the scores, as one flat mapping."""

from typing import Any

CIRCUMSTANCES = (
    *("format", "seed", "runs", "device", "workers", "threads", "checkpoint_seconds"),
    *("data_dir", "mirror", "output_dir", "names", "overrides", "cwd", "tune", "pruning", "published"),
)


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def settings(config: dict[str, Any]) -> dict[str, Any]:
    flat = flatten({key: value for key, value in config.items() if key not in CIRCUMSTANCES})
    return config["names"] | {key: value for key, value in flat.items() if not key.endswith("_partial_")}
