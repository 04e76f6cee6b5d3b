# @package _global_
# Train until validation stops improving. The resolvers are in config/own_data.py.
trainer:
  epochs: ${gnnbench.epoch_cap:2000,300} # the second is for a scheduler that follows it, and for select=last
  patience: ${gnnbench.patience:100} # null in those cases, and if you set the epochs
