# @package _global_
# The classroom demo: python -m gnnbench -m experiment=tutorial model=gcn,sage,gat
model:
  hidden_channels: 16
  num_layers: 2
  dropout: 0.0
  activation: relu
optimizer:
  lr: 0.01
  weight_decay: 5e-4
  inner_weight_decay: null
trainer:
  epochs: 50
  patience: null
  select: last

published:
  source: the same demo in plain PyG, test accuracy over ten seeds
  by: model
  scores: {gcn: 78.8, sage: 78.1, gat: 76.2}
  tolerance: 2.0
  runs: 10
