# @package _global_
dataset:
  _target_: gnnbench.data.collections.digits
usual:
  task: graph
