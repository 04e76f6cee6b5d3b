# @package _global_
dataset:
  _target_: torch_geometric.datasets.HeterophilousGraphDataset
  name: Roman-empire
usual:
  node: {split: public}
