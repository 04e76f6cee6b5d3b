# @package _global_
# Scarselli et al. 2009.
defaults:
  - _self_
  - optional for_task@_global_: ${task}

model:
  _target_: gnnbench.models.recurrent.Recurrent
  hidden_channels: 16
  dropout: 0.5
  contraction: 0.9 # the cap on the recurrent matrix's norm: nearer 1 reaches farther, in more iterations
  tolerance: 1e-4
  max_iterations: 300
