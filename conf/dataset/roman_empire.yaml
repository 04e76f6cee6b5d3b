# @package _global_
defaults:
  - _self_
  - override /node_split: public

dataset:
  _target_: torch_geometric.datasets.HeterophilousGraphDataset
  name: Roman-empire
