# @package _global_
defaults:
  - /settings/dataset/synthetic_edge
  - _self_
  - override /task: edge
