# @package _global_
# He et al. 2020. Each step takes all the links, so the learning rate is far above the paper's.
defaults: [/settings/model/light_gcn, _self_]

task:
  pairwise: true
  head: dot
optimizer:
  lr: 0.04
  weight_decay: 0.0
trainer:
  epochs: 500
  patience: 100
only_for:
  tasks: [link]
  because: it learns an embedding for each node from the links alone
