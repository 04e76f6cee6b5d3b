# @package _global_
# Scarselli et al. 2009.
defaults:
  - /settings/model/recurrent
  - _self_
  - optional for_task@_global_: ${task}
