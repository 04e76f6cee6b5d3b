# @package _global_
# As node.yaml, but an epoch has many steps.
trainer:
  epochs: ${gnnbench.epoch_cap:1000,200}
  patience: ${gnnbench.patience:50}
