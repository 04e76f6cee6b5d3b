"""A user's own tables and graph files, read into a `Dataset`."""

from gnnbench.data.files.graphs.edges import read_nodes, read_pairs
from gnnbench.data.files.reader import read_files

__all__ = ["read_files", "read_nodes", "read_pairs"]
