# @package _global_
defaults:
  - /settings/dataset/ogb
  - optional default_split: public
  - _self_

dataset:
  name: ogbn_products
  split: sales_ranking
  url: https://snap.stanford.edu/ogb/data/nodeproppred/products.zip
