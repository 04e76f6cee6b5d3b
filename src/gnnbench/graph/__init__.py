"""The graph as models see it: sparse products, and the blocks of edges that each layer needs."""
