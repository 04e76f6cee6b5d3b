"""Hydra's scan for plugins skips a module with an underscore, so other applications never import gnnbench."""

from gnnbench.cli import sweeper


class Sweeper(sweeper.Sweeper):
    """`gnnbench.cli.hydra_app` registers it."""
