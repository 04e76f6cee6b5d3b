# @package _global_
# Feng et al. 2022. They count steps, of which an epoch here has twelve.
model:
  hops: 6
  alpha: 0.5
  top_k: 16
  tolerance: 1e-4
  unit_length: true
  norm: batch
  num_layers: 1
  input_dropout: 0.2
loader:
  batch_size: 5
task:
  consistency: {weight: 1.0, confidence: 0.6667, warmup: 8}
optimizer:
  weight_decay: 1e-2
trainer:
  patience: 42
  clip_norm: 0.1
