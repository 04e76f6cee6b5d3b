# @package _global_
# Wu et al. 2019.
defaults:
  - base/stack
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: torch_geometric.nn.SGConv
    K: 2
  num_layers: 1
  dropout: 0.0
optimizer:
  lr: 0.2
  weight_decay: 1.5e-5 # chosen on validation for each data set, as in the paper
trainer:
  epochs: 100
  select: loss # on Planetoid that is the last epoch, which the paper keeps
