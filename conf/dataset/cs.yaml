# @package _global_
defaults:
  - optional default_split: per_class
  - _self_

dataset:
  _target_: torch_geometric.datasets.Coauthor
  name: CS
