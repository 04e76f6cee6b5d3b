# @package _global_
defaults:
  - /settings/dataset/molecule
  - _self_
  - override /task: graph

dataset:
  name: ESOL
