# @package _global_
defaults:
  - /settings/dataset/planetoid
  - _self_
  - override /node_split: public
  - override /features: normalized

dataset:
  name: Cora
