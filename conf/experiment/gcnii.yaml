# @package _global_
defaults:
  - override /model: gcnii

published:
  source: Chen et al. 2020, the authors' README, test accuracy
  by: dataset
  scores: {cora: 85.5}
  tolerance: 1.0
  runs: 3
