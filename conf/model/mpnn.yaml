# @package _global_
# States on nodes, edges and the whole graph.
defaults:
  - /settings/model/mpnn
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

normalize_features: false # its many layers learn better from features of full size
optimizer:
  weight_decay: 0.01
