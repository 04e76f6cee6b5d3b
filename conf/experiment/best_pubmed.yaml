# @package _global_
# Found on validation: see docs/results.md.
defaults:
  - override /model: grand
  - override /dataset: pubmed

seed: 100 # the search used lower ones
model:
  conv: {hops: 7, node_dropout: 0.253, norm: null, dropout: 0.0}
  norm: null
  hidden_channels: 32
  input_dropout: 0.665
  dropout: 0.616
task:
  consistency: {weight: 1.09, draws: 4, temperature: 0.232}
optimizer:
  lr: 0.0233
  weight_decay: 0.000138
trainer:
  epochs: 700
  patience: 150
