# @package _global_
# Kipf and Welling 2017.
defaults:
  - base/stack
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/stack@_global_: ${gnnbench.preset_file:}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: gnnbench.models.convs.GCN
    normalization: sym # row, null
    improved: false
    add_self_loops: true
    bias: true
optimizer:
  inner_weight_decay: 0.0
