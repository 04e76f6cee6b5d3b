"""Faster stand-ins for PyG's layers. Each has the same parameters and results as the layer that it replaces."""
