# @package _global_
defaults: [stack, _self_]

model:
  _target_: gnnbench.models.stgnn.STGNN
  temporal: conv # gru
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
usual:
  task: forecast
fits:
  tasks: [forecast]
  because: it reads windows of a time series
