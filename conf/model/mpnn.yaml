# @package _global_
# States on nodes, edges and the whole graph.
defaults:
  - _self_
  - optional for_task@_global_: ${task}

model:
  _target_: gnnbench.models.mpnn.MPNN
  order: edges_first # nodes_first, weave, none
  aggr: mean # sum, max
  global_state: true
  hidden_channels: 32
  num_layers: 2
  dropout: 0.5
  norm: null # batch, layer
normalize_features: false # its many layers learn better from features of full size
optimizer:
  weight_decay: 0.01
