# @package _global_
# Feng et al. 2022.
model: {hops: 10, alpha: 0.4, hidden_channels: 256, input_dropout: 0.0, dropout: 0.0}
task:
  consistency: {weight: 0.8, confidence: 0.3333, warmup: 167}
optimizer:
  lr: 1e-3
