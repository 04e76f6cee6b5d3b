# @package _global_
# Micheli 2009.
defaults:
  - /settings/model/nn4g
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}
