# Data that was passed to gnnbench.train in Python.
defaults:
  - /settings/dataset/memory
  - _self_
