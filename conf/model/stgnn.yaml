# @package _global_
defaults:
  - base/stack
  - /settings/model/stgnn
  - _self_
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: torch_geometric.nn.GCNConv
  hidden_channels: 32
  dropout: 0.0
  skip: true
  head: linear
optimizer:
  lr: 0.003
  weight_decay: 0.0
trainer:
  epochs: 60
  patience: 15
only_for:
  tasks: [forecast]
  because: it reads windows of a time series
