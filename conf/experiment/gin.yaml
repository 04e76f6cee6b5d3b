# @package _global_
defaults:
  - override /model: gin
  - override /dataset: proteins
  - override /split: kfold
  - override /scheduler: cosine

split:
  safeguards: false # their folds hold copies of each other's graphs

published:
  source: Errica et al. 2020, test accuracy over ten folds
  by: dataset
  scores: {proteins: 73.3, nci1: 80.0, imdb_binary: 71.2}
  tolerance: 2.0
  runs: 10
  may_exceed: true # they search a grid for each fold, and this is one setting for all
