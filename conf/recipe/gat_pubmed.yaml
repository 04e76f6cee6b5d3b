# @package _global_
# Velickovic et al. 2018.
model:
  output_heads: 8
optimizer:
  lr: 0.01
  weight_decay: 1e-3
