"""Figures of data sets and results, drawn without pyplot so that no window or global state is needed."""
