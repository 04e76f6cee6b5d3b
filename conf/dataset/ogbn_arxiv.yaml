# @package _global_
defaults:
  - /settings/dataset/ogb
  - _self_
  - override /node_split: public

dataset:
  name: ogbn_arxiv
  split: time
  url: https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip
