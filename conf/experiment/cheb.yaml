# @package _global_
defaults:
  - override /model: cheb

published:
  source: Kipf and Welling 2017, ChebNet of degree 2, test accuracy
  by: dataset
  scores: {cora: 81.2, citeseer: 69.6, pubmed: 73.8}
  tolerance: 1.0
  runs: 10
  may_exceed: true # their stopping rule ends some runs early, and keeps the last epoch

model:
  conv: {bias: false} # as in the authors' code
