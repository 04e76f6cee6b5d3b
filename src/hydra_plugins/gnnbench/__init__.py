"""Hydra takes a sweeper only from this package."""
