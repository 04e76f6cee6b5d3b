# @package _global_
defaults:
  - override /model: gae
  - override /task: link

published:
  source: Kipf and Welling 2016, test ROC AUC
  by: dataset
  scores: {cora: 91.0, citeseer: 89.5}
  tolerance: 1.0
  runs: 10

optimizer:
  lr: 0.01
