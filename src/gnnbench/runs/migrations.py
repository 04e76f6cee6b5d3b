"""Read the config of an older format as one of today's that trains and predicts the same."""

from typing import Any

FORMAT = 2
FORECASTS_IN_FORMAT_1 = {"calendar": False, "look_back": False, "clip": False}


def migrate(config: dict[str, Any]) -> dict[str, Any]:
    """The config keeps its own `format`, which also says how its data was read."""
    return config if "format" in config else with_rules_of_format_1(config)


def with_rules_of_format_1(config: dict[str, Any]) -> dict[str, Any]:
    """Format 1 used every feature, and split copies like any other items. Its forecasts were plainer."""
    if "window" in config.get("task", {}):
        config = config | {"task": config["task"] | FORECASTS_IN_FORMAT_1}
    return config | {"format": 1, "keep_features": ["*"], "split": config["split"] | {"safeguards": False}}


def derived_in_format_1(values: dict[str, Any], typed: set[str]) -> dict[str, str]:
    """The settings that took their value from another. `values` is the flat config, and `typed` its overrides' keys."""
    derived = {"scheduler.T_max": "trainer.epochs", "optimizer.fused": "fast"}
    if values.get("names.model") in ("gat", "gatv2"):
        derived["model.conv.dropout"] = "model.dropout"
    if values.get("names.model") not in ("gae", "vgae"):
        derived["task.channels"] = "model.hidden_channels"
    return {key: source for key, source in derived.items() if key not in typed}
