"""The settings of each model."""

from gnnbench.settings import Component


class ModelSettings(Component):
    """The base of those below, and the settings of someone else's target."""
