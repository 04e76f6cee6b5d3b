# @package _global_
defaults:
  - _self_
  - override /node_split: per_class

dataset:
  _target_: torch_geometric.datasets.Amazon
  name: Photo
