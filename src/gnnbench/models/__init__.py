"""Encoders, which turn a graph into a state for each node, and the heads that turn states into predictions."""
