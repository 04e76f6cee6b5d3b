# @package _global_
defaults:
  - /settings/dataset/ogb
  - optional default_split: public
  - _self_

dataset:
  name: ogbn_arxiv
  split: time
  url: https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip
