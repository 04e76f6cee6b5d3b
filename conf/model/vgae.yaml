# @package _global_
defaults: [gae, _self_]

model:
  _target_: gnnbench.models.vgae.Variational
