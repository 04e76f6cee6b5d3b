# @package _global_
# Feng et al. 2022, with their settings for Cora. They count steps, of which an epoch there has three.
defaults: [/settings/model/grand_plus, _self_]

loader:
  batch_size: 50
optimizer:
  weight_decay: 1e-3
trainer:
  epochs: 5000
  patience: 667
  select: loss
task:
  consistency: {weight: 1.5, draws: 2, temperature: 0.1, confidence: 0.2857, warmup: 333, sample: 100}
only_for:
  tasks: [node]
  because: its consistency loss compares the classes of nodes
