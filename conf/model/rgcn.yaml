# @package _global_
# Schlichtkrull et al. 2018: a matrix for each type of edge. The settings were chosen on validation, on DBLP and IMDB.
defaults:
  - base/stack
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: torch_geometric.nn.RGCNConv
    num_bases: null # or share so many matrices among the types
  embed: true
  head: linear
  hidden_channels: 64
  num_layers: 3
  input_dropout: 0.3
  dropout: 0.5
optimizer:
  lr: 0.01
  weight_decay: 1e-3
trainer:
  epochs: 150
  patience: 40
