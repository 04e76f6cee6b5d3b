# @package _global_
# Micheli 2009.
defaults:
  - _self_
  - optional for_task@_global_: ${task}

model:
  _target_: gnnbench.models.nn4g.NN4G
  hidden_channels: 32
  num_layers: 3
  dropout: 0.5
  activation: tanh
