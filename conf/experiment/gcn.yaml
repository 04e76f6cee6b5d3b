# @package _global_
defaults:
  - override /model: gcn

published:
  source: Kipf and Welling 2017, test accuracy
  by: dataset
  scores: {cora: 81.5, citeseer: 70.3, pubmed: 79.0}
  tolerance: 1.0
  runs: 10

model:
  conv: {bias: false} # as in the authors' code
