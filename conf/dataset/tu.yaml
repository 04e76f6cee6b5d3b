# @package _global_
# Any set of the TU collection: dataset=tu dataset.name=DD
defaults:
  - /settings/dataset/tu
  - _self_
  - override /task: graph
