# @package _global_
# The papers' settings suit a few labelled nodes. Edges and graphs need far less regularisation.
model:
  hidden_channels: 64
  dropout: 0.0
optimizer:
  weight_decay: 0.0
  inner_weight_decay: null
