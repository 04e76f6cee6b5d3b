"""Encoders, which turn a graph into node states, and the heads that read those."""
