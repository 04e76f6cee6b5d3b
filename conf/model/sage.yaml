# @package _global_
# Hamilton et al. 2017. The paper has no Planetoid settings, so these were chosen on validation.
defaults:
  - base/stack
  - _self_
  - optional for_task@_global_: ${task}
  - optional /on_own_data/stack@_global_: ${gnnbench.preset_file:}
  - optional /on_own_data/length@_global_: ${gnnbench.preset_file:}

model:
  conv:
    _target_: gnnbench.models.sage.sage
    aggr: mean # max, pool, lstm
    normalize: false
    root_weight: true
    project: false
    bias: true
optimizer:
  weight_decay: 2e-3
