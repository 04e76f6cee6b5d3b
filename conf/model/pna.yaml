# @package _global_
# Corso et al. 2020. Its `deg`, the histogram of degrees, is counted on the training data.
defaults:
  - base/stack
  - _self_
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: torch_geometric.nn.PNAConv
    aggregators: [mean, min, max, std]
    scalers: [identity, amplification, attenuation]
  hidden_channels: 32
  num_layers: 3
  dropout: 0.0
  norm: batch
  skip: true
  embed: true
  head: linear
optimizer:
  lr: 0.003
  weight_decay: 0.0
trainer:
  epochs: 100
