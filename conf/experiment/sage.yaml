# @package _global_
defaults:
  - override /model: sage

published:
  source: CogDL's results table, test accuracy
  by: dataset
  scores: {cora: 80.1, citeseer: 66.2, pubmed: 77.2}
  tolerance: 1.0
  runs: 10
  may_exceed: true # the table's settings are not these, which were chosen on validation
