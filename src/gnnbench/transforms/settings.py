"""The settings of each transform and augmentation."""

from gnnbench.settings import Component


class TransformSettings(Component):
    """The base of those below, and the settings of someone else's target."""
