# @package _global_
defaults:
  - override /model: gat

published:
  source: Velickovic et al. 2018, test accuracy
  by: dataset
  scores: {cora: 83.0, citeseer: 72.5, pubmed: 79.0}
  tolerance: 1.5 # DGL's re-run is 1.0 below on PubMed, and others' are 1.5 below on CiteSeer
  runs: 10
