"""The nodes and edges that the tables describe."""
