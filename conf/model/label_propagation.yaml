# @package _global_
# Zhou et al. 2004. It has no network: it spreads the training labels along the edges.
defaults: [/settings/model/label_propagation, _self_]

only_for:
  tasks: [node]
  because: it spreads labels from node to node
