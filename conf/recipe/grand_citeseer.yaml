# @package _global_
# Feng et al. 2020.
model:
  conv: {hops: 2}
  dropout: 0.2
  input_dropout: 0.0
task:
  consistency: {weight: 0.7, draws: 2, temperature: 0.3}
