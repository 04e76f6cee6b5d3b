# Choose with transforms=[NAME,...] and set options with transform.NAME.OPTION=VALUE.
# docs/transforms.md explains the options and the limits.
normalize:
  _target_: gnnbench.transforms.normalize.normalize
  _partial_: true
standardize:
  _target_: gnnbench.transforms.features.standardize
  _partial_: true
  max_values: 200_000_000
constant:
  _target_: gnnbench.transforms.features.constant
  _partial_: true
one_hot_id:
  _target_: gnnbench.transforms.features.one_hot_id
  _partial_: true
  width: null  # the size of the largest graph
degree:
  _target_: gnnbench.transforms.features.degree
  _partial_: true
  one_hot: false
  max_degree: 64  # for one_hot: higher degrees share the last column
degree_centrality:
  _target_: gnnbench.transforms.features.degree_centrality
  _partial_: true
eigenvector_centrality:
  _target_: gnnbench.transforms.centrality.eigenvector_centrality
  _partial_: true
  max_work: 500_000_000
betweenness:
  _target_: gnnbench.transforms.centrality.betweenness
  _partial_: true
  max_work: 400_000_000
closeness:
  _target_: gnnbench.transforms.centrality.closeness
  _partial_: true
  max_work: 400_000_000
clustering:
  _target_: gnnbench.transforms.cycles.clustering
  _partial_: true
  max_work: 1_000_000_000
pagerank:
  _target_: gnnbench.transforms.centrality.pagerank
  _partial_: true
  damping: 0.85
cycle_counts:
  _target_: gnnbench.transforms.cycles.cycle_counts
  _partial_: true
  max_length: 6
  max_work: 1_000_000_000
two_hop_edges:
  _target_: gnnbench.transforms.structure.two_hop_edges
  _partial_: true
  max_edges: 20_000_000
complete_graph:
  _target_: gnnbench.transforms.structure.complete_graph
  _partial_: true
  max_edges: 20_000_000
virtual_node:
  _target_: gnnbench.transforms.structure.virtual_node
  _partial_: true
