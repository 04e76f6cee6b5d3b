# @package _global_
dataset:
  _target_: torch_geometric.datasets.Amazon
  name: Photo
usual:
  node: {split: per_class}
