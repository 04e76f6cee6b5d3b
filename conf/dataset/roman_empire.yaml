# @package _global_
defaults:
  - optional default_split: public
  - _self_

dataset:
  _target_: torch_geometric.datasets.HeterophilousGraphDataset
  name: Roman-empire
