# @package _global_
# As node.yaml, but an epoch has many steps, each on many copies of the graph.
trainer:
  epochs: ${gnnbench.epoch_cap:300,60}
  patience: ${gnnbench.patience:15}
