# @package _global_
defaults:
  - /settings/dataset/digit
  - _self_
  - override /task: graph
