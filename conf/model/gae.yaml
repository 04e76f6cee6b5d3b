# @package _global_
# Kipf and Welling 2016.
defaults: [gcn, _self_]

model:
  conv: {bias: false}
  hidden_channels: 32
normalize_features: false
optimizer:
  lr: 0.005 # better on validation than the paper's 0.01
task:
  channels: 16
  self_pairs: true
only_for:
  tasks: [link]
  because: an auto-encoder learns to give back the links. Use model=gcn for the same encoder
