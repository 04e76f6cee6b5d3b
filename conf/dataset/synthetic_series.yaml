# @package _global_
dataset:
  _target_: gnnbench.data.synthetic.series
  num_nodes: 12
  num_steps: 500
  seed: 0
usual:
  task: forecast
