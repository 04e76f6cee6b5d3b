# @package _global_
# Any set of the TU collection: dataset=tu dataset.name=DD
dataset:
  _target_: gnnbench.data.collections.tu
  name: ???
  attributes: false # real-valued features, beside the one-hot labels
usual:
  task: graph
