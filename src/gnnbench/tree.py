"""The type of an unchecked config. It is apart from `settings`, so that reports need not import pydantic."""

from typing import Any

Tree = dict[str, Any]  # a config, or a section of one, as plain YAML values
