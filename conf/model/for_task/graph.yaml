# @package _global_
defaults: [link, _self_]

optimizer:
  lr: 0.003
trainer:
  epochs: 200
  patience: 50
