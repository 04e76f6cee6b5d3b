# @package _global_
model:
  input_dropout: 0.3
task:
  channels: 128
  hidden_share: 0.07
optimizer:
  lr: 0.005
trainer:
  epochs: 32
