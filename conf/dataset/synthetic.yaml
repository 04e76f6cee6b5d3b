# @package _global_
dataset:
  _target_: gnnbench.data.synthetic.citations
  num_nodes: 2000
  num_classes: 5
  num_features: 500
  num_words: 16 # per node
  degree: 12 # on average
  homophily: 0.6 # the share of citations that go to the citing paper's topic on purpose
  seed: 0
normalize_features: true
