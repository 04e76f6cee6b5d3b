# @package _global_
dataset:
  _target_: gnnbench.data.ogb.ogb
  name: ogbn_products
  split: sales_ranking
  url: https://snap.stanford.edu/ogb/data/nodeproppred/products.zip
usual:
  node: {split: public}
