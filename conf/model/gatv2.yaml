# @package _global_
# Brody et al. 2022, with the settings of GAT.
defaults: [gat, _self_]

model:
  conv:
    _target_: torch_geometric.nn.GATv2Conv
    share_weights: false
