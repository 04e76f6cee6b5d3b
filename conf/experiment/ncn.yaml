# @package _global_
# The settings, here and in recipe/, were chosen on validation.
defaults:
  - override /model: ncn
  - override /task: link
  - override /scheduler: cosine

published:
  source: Wang et al. 2024, test hits@100 on 70/10/20 splits
  by: dataset
  scores: {cora: 89.1, citeseer: 91.6, pubmed: 79.1}
  tolerance: 1.0
  runs: 5
  may_exceed: true

metric: hits@100
split:
  val: 0.1
  test: 0.2
trainer:
  patience: null
  select: last # among so few validation pairs, hits@100 is near 1 and tells little
