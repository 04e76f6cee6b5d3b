# @package _global_
defaults:
  - /settings/dataset/planetoid
  - optional default_split: public
  - _self_
  - override /features: normalized

dataset:
  name: Cora
