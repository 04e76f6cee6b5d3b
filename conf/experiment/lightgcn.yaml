# @package _global_
defaults:
  - override /model: lightgcn
  - override /dataset: lastfm_listens
  - override /task: link
  - override /scheduler: cosine

published:
  source: RecBole-GNN's own run, test recall@10 on an 80/10/10 split
  by: dataset
  scores: {lastfm_listens: 20.6}
  tolerance: 1.0
  runs: 3

split:
  val: 0.1
  test: 0.1
model:
  hidden_channels: 128
optimizer:
  lr: 0.04
trainer:
  epochs: 600
  patience: null
  select: last
