# @package _global_
# Gasteiger et al. 2019.
defaults:
  - base/stack
  - /settings/model/propagated
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: torch_geometric.nn.Linear
    weight_initializer: glorot
  hidden_channels: 64
trainer:
  epochs: 500
  patience: 100
