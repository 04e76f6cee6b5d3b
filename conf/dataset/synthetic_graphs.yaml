# @package _global_
defaults:
  - /settings/dataset/synthetic_graph
  - _self_
  - override /task: graph

split:
  safeguards: false # only twelve of its graphs differ
