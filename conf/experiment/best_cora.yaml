# @package _global_
# Found on validation: see docs/results.md.
defaults:
  - override /model: grand
  - override /dataset: cora

seed: 100 # the search used lower ones
model:
  conv: {hops: 7, node_dropout: 0.224}
  hidden_channels: 128
  input_dropout: 0.678
  dropout: 0.235
task:
  consistency: {weight: 1.55, draws: 2, temperature: 0.582}
optimizer:
  lr: 0.00669
  weight_decay: 0.000271
