"""Data sets. Every source ends in a `Dataset` of NumPy arrays on the host."""
