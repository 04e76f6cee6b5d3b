# @package _global_
defaults:
  - override /model: gcn
  - override /dataset: minesweeper

published:
  source: Luo et al. 2024, test ROC AUC
  by: dataset
  scores: {minesweeper: 97.9}
  tolerance: 1.0
  runs: 2

model:
  num_layers: 12
  hidden_channels: 64
  embed: true
  head: linear
  norm: batch
  skip: linear
  dropout: 0.2
  input_dropout: 0.0
optimizer:
  weight_decay: 0.0
  inner_weight_decay: null
trainer:
  epochs: 2000
