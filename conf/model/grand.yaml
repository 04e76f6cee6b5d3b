# @package _global_
# Feng et al. 2020, with their settings for Cora.
defaults: [stack, _self_]

model:
  conv:
    _target_: gnnbench.models.spectral.RandomPropagation
    hops: 8
    node_dropout: 0.5
  hidden_channels: 32
  input_dropout: 0.5
  num_layers: 1
  head: linear
trainer:
  epochs: 2000
  patience: 200
  select: loss
usual:
  consistency: 1.0
fits:
  tasks: [node]
  because: its consistency loss compares the classes of nodes
