# @package _global_
defaults:
  - /settings/dataset/listen
  - _self_
  - override /task: link

metric: recall@10
