# @package _global_
# What model/for_task gives the shipped convs, so that yours has it too.
model:
  hidden_channels: 64
  dropout: 0.0
optimizer:
  weight_decay: 0.0
  inner_weight_decay: null
