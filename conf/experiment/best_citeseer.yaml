# @package _global_
# Found on validation: see docs/results.md.
defaults:
  - override /model: grand
  - override /dataset: citeseer

seed: 100 # the search used lower ones
model:
  conv: {hops: 4, node_dropout: 0.307}
  hidden_channels: 64
  input_dropout: 0.656
  dropout: 0.529
task:
  consistency: {weight: 2.28, draws: 4, temperature: 0.588}
optimizer:
  lr: 0.0062
  weight_decay: 0.000193
