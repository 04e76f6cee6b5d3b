# @package _global_
# Found on validation: see docs/results.md.
defaults:
  - override /model: grand
  - override /dataset: pubmed

seed: 100 # the search used lower ones
model:
  conv: {hops: 5, node_dropout: 0.367, dropout: 0.705}
  dropout: 0.652
task:
  consistency: {weight: 1.53, draws: 2, temperature: 0.198}
optimizer:
  lr: 0.232
  weight_decay: 0.000803
trainer:
  epochs: 100
  patience: 40
