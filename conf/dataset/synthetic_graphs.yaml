# @package _global_
dataset:
  _target_: gnnbench.data.synthetic.graphs
  num_graphs: 200
  seed: 0
split:
  safeguards: false # only twelve of its graphs differ
usual:
  task: graph
