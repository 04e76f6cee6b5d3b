# @package _global_
# Defferrard et al. 2016, with the settings of Kipf and Welling 2017.
defaults:
  - base/stack
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/stack@_global_: ${gnnbench.preset_file:}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: gnnbench.models.spectral.Cheb
    degree: 2 # PyG's K is one more
    normalization: sym # null is the plain Laplacian
    bias: true
optimizer:
  inner_weight_decay: 0.0
