# @package _global_
# Scarselli et al. 2009.
defaults:
  - /settings/model/recurrent
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}
