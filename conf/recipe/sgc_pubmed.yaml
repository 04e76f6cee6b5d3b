# @package _global_
# Chosen on validation, from 1e-6 to 2e-4.
optimizer:
  weight_decay: 5e-5
