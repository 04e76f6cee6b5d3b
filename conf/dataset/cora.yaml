# @package _global_
dataset:
  _target_: gnnbench.data.planetoid.planetoid
  name: Cora
normalize_features: true
usual:
  node: {split: public}
