# @package _global_
# Velickovic et al. 2018.
defaults:
  - base/stack
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/stack@_global_: ${gnnbench.preset_file:}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: torch_geometric.nn.GATConv
    heads: 8
    concat: true
    negative_slope: 0.2
    dropout: ${model.dropout} # on the attention weights
    add_self_loops: true
    bias: true
  hidden_channels: 64
  dropout: 0.6
  activation: elu
optimizer:
  lr: 0.005
trainer:
  epochs: 1000
  patience: 100
