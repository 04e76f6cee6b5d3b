# @package _global_
dataset:
  _target_: gnnbench.data.ogb.ogb
  name: ogbn_arxiv
  split: time
  url: https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip
usual:
  node: {split: public}
