# @package _global_
# Ignores the edges. The settings are GCN's.
defaults:
  - base/stack
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/stack@_global_: ${gnnbench.preset_file:}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: torch_geometric.nn.Linear
    weight_initializer: glorot
    bias: true
optimizer:
  inner_weight_decay: 0.0
