# @package _global_
defaults:
  - override /model: vgae

published:
  source: Kipf and Welling 2016, test ROC AUC
  by: dataset
  scores: {cora: 91.4, citeseer: 90.8}
  tolerance: 1.0
  runs: 10

optimizer:
  lr: 0.01
