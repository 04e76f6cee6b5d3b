# @package _global_
defaults:
  - override /model: appnp

published:
  source: DGL's APPNP example, test accuracy
  by: dataset
  scores: {cora: 83.7, citeseer: 71.5, pubmed: 79.3}
  tolerance: 1.0
  runs: 10
