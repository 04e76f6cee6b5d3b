# @package _global_
dataset:
  _target_: torch_geometric.datasets.Coauthor
  name: CS
usual:
  node: {split: per_class}
