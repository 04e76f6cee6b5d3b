# @package _global_
# Chosen on validation: see docs/models.md. The papers' settings suit 20 labelled nodes a class, and underfit more.
model:
  hidden_channels: 64
  dropout: 0.5
optimizer:
  lr: 0.01
  weight_decay: 5e-5
  inner_weight_decay: null
