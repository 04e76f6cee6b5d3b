# @package _global_
# Xu et al. 2019. The head reads every layer.
defaults:
  - base/stack
  - _self_
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: gnnbench.models.convs.gin
    norm: null # inside the MLP
    train_eps: false
  hidden_channels: 32
  num_layers: 3
  dropout: 0.0
  norm: batch
  jumping_knowledge: cat
  head: linear
optimizer:
  lr: 0.005
  weight_decay: 0.0
trainer:
  epochs: 100
