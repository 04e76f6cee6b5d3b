# @package _global_
# Hu et al. 2020: attention with weights for each type of node and of edge. Chosen on validation, on DBLP and IMDB.
defaults:
  - base/stack
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: gnnbench.models.hgt.HGT
    num_heads: 2
  embed: true
  head: linear
  hidden_channels: 64
  num_layers: 2
  skip: true
  norm: layer
  activation: identity # the layer has its own
  input_dropout: 0.0
  dropout: 0.5
optimizer:
  lr: 0.01
  weight_decay: 0.0
trainer:
  epochs: 150
  patience: 25
