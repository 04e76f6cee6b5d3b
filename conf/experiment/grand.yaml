# @package _global_
defaults:
  - override /model: grand

published:
  source: Feng et al. 2020, the authors' README, test accuracy
  by: dataset
  scores: {cora: 85.4, citeseer: 75.4, pubmed: 82.7}
  tolerance: 1.0
  runs: 5
