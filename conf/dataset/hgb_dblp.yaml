# @package _global_
defaults:
  - /settings/dataset/hgb
  - _self_
  - override /node_split: public

dataset:
  name: dblp
metric: f1_macro
