"""Read the config of an older format as one of today's that trains and predicts the same."""

from typing import Any

FORMAT = 2


def migrate(config: dict[str, Any]) -> dict[str, Any]:
    """The config keeps its own `format`, which also says how its data was read."""
    return config if "format" in config else with_rules_of_format_1(config)


def with_rules_of_format_1(config: dict[str, Any]) -> dict[str, Any]:
    """Format 1 used every feature, and split copies like any other items."""
    return config | {"format": 1, "keep_features": ["*"], "split": config["split"] | {"safeguards": False}}
