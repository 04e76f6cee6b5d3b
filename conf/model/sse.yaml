# @package _global_
# Dai et al. 2018.
defaults:
  - /settings/model/sse
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

normalize_features: false # rows that sum to one are too faint beside a state of length one
