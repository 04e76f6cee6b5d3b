# @package _global_
# Ignores the edges. The settings are GCN's.
defaults:
  - stack
  - _self_
  - optional for_task@_global_: ${task}

model:
  conv:
    _target_: torch_geometric.nn.Linear
    weight_initializer: glorot
    bias: true
optimizer:
  inner_weight_decay: 0.0
