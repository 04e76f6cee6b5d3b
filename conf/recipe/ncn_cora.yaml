# @package _global_
task:
  hidden_share: 0.1
optimizer:
  weight_decay: 1e-3
