# @package _global_
# Gasteiger et al. 2019.
defaults:
  - stack
  - _self_
  - optional for_task@_global_: ${task}

model:
  _target_: gnnbench.models.spectral.Propagated
  hops: 10
  alpha: 0.1
  conv:
    _target_: torch_geometric.nn.Linear
    weight_initializer: glorot
  hidden_channels: 64
trainer:
  epochs: 500
  patience: 100
