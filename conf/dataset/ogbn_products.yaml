# @package _global_
defaults:
  - /settings/dataset/ogb
  - _self_
  - override /node_split: public

dataset:
  name: ogbn_products
  split: sales_ranking
  url: https://snap.stanford.edu/ogb/data/nodeproppred/products.zip
