# @package _global_
defaults:
  - override /model: mlp

published:
  source: Kipf and Welling 2017, test accuracy
  by: dataset
  scores: {cora: 55.1, citeseer: 46.5, pubmed: 71.4}
  tolerance: 1.0
  runs: 10
  may_exceed: true # their stopping rule ends some runs early, and keeps the last epoch

model:
  conv: {bias: false} # as in the authors' code
