# @package _global_
# Feng et al. 2020, with their settings for Cora.
defaults: [base/stack, _self_]

model:
  conv:
    _target_: gnnbench.models.spectral.RandomPropagation
    hops: 8
    node_dropout: 0.5
    norm: null # of the averaged features
    dropout: 0.0 # likewise. Either makes them dense, and an epoch many times slower
  hidden_channels: 32
  input_dropout: 0.5 # stands in for the paper's dropout on the averaged features
  num_layers: 1
  head: linear
trainer:
  epochs: 2000
  patience: 200
  select: loss
task:
  consistency: {weight: 1.0}
only_for:
  tasks: [node]
  because: its consistency loss compares the classes of nodes
