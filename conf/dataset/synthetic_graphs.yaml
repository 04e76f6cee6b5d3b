# @package _global_
dataset:
  _target_: gnnbench.data.synthetic.graphs
  num_graphs: 200
  seed: 0
usual:
  task: graph
