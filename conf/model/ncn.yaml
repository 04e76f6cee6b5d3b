# @package _global_
# Wang et al. 2024: one step of GCN, and a head that reads the states of a pair's common neighbours.
defaults: [base/stack, _self_]

model:
  conv:
    _target_: gnnbench.models.convs.GCN
    normalization: sym
    improved: false
    add_self_loops: true
    bias: true
  num_layers: 1
  input_dropout: 0.7
normalize_features: false
task:
  head: ncn
  channels: 256
  dropout: 0.1
  hidden_share: 0.25
optimizer:
  lr: 0.002
  weight_decay: 0.0
trainer:
  epochs: 60
  patience: 30
only_for:
  tasks: [link]
  because: its head reads the common neighbours of a pair
