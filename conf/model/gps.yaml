# @package _global_
# Rampasek et al. 2022. Add transforms=[random_walk_pe] or [laplacian_pe] for its positional encodings.
defaults:
  - base/stack
  - _self_
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: gnnbench.models.gps.GPS
    heads: 4
    dropout: ${model.dropout}
    attention_dropout: 0.0
  hidden_channels: 32
  num_layers: 3
  dropout: 0.0
  activation: identity # each layer ends in its own MLP and norm
  embed: true
  head: linear
optimizer:
  lr: 0.002
  weight_decay: 0.0
trainer:
  epochs: 100
