"""Faster stand-ins for PyG's layers. Each keeps the parameters, and the results, of the one it replaces."""
