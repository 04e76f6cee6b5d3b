# @package _global_
# Feng et al. 2020. Their rate of 0.2 goes with a batch norm on the dense averaged features, which projecting first
# rules out. With no norm, this rate was the best on validation.
model:
  conv: {hops: 5}
  dropout: 0.8
  input_dropout: 0.6
task:
  consistency: {temperature: 0.2}
optimizer:
  lr: 0.02
trainer:
  patience: 100
