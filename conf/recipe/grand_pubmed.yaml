# @package _global_
# Feng et al. 2020.
model:
  conv: {hops: 5, norm: batch, dropout: 0.6}
  dropout: 0.8
  input_dropout: 0.0
  norm: batch
  norm_last: true
task:
  consistency: {temperature: 0.2}
optimizer:
  lr: 0.2
trainer:
  patience: 100
