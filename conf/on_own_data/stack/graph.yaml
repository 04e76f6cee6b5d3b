# @package _global_
defaults: [link, _self_]

optimizer:
  lr: 0.003
