# Data that was passed to gnnbench.train in Python.
_target_: gnnbench.data.pyg.not_stored
