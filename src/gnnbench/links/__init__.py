"""Which pairs of nodes may be links, what paths say about them, and lists of suggestions."""
