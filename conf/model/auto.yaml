# @package _global_
# Trains networks, trees and label propagation, and blends them on validation: see docs/auto.md.
defaults: [/settings/model/ensemble, _self_]

only_for:
  tasks: [node, edge, graph, forecast]
  because: its members learn from given labels or series
