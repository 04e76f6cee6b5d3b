# @package _global_
dataset:
  _target_: gnnbench.data.synthetic.edges
  num_nodes: 300
  seed: 0
usual:
  task: edge
