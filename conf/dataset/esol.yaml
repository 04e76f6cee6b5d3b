# @package _global_
dataset:
  _target_: gnnbench.data.collections.molecules
  name: ESOL
usual:
  task: graph
