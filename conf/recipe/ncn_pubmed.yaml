# @package _global_
model:
  input_dropout: 0.3
task:
  hidden_share: 0.05
optimizer:
  lr: 0.005
trainer:
  epochs: 60
