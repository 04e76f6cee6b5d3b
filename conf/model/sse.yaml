# @package _global_
# Dai et al. 2018.
defaults:
  - _self_
  - optional for_task@_global_: ${task}

model:
  _target_: gnnbench.models.sse.SSE
  hidden_channels: 32
  dropout: 0.5
  normalization: null # the paper's plain sum over neighbours; sym, row
  alpha: 0.5
  updates: 4 # of the states, for each update of the parameters
  sample: 0.5 # the share of the nodes in each
  eval_updates: 40 # of all the states, from zero
normalize_features: false # rows that sum to one are too faint beside a state of length one
