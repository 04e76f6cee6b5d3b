"""The settings of each source of data."""

from gnnbench.settings import Component


class DataSettings(Component):
    """The base of those below, and the settings of someone else's target."""
