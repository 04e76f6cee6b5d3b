# @package _global_
# Chen et al. 2020, with their settings for Cora.
defaults:
  - base/stack
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: gnnbench.models.spectral.gcnii
    alpha: 0.1
    theta: 0.5 # the paper's lambda
  hidden_channels: 64
  num_layers: 64
  dropout: 0.6
  embed: true
  head: linear
optimizer:
  inner_weight_decay: 0.01
trainer:
  epochs: 1500
  patience: 100
  select: loss
