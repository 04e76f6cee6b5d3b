# @package _global_
defaults:
  - override /model: sgc

published:
  source: Wu et al. 2019, the authors' README, test accuracy
  by: dataset
  scores: {cora: 81.0, citeseer: 71.9, pubmed: 78.9}
  tolerance: 1.0
  runs: 10
