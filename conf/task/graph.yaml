_target_: gnnbench.tasks.graph.GraphTask
channels: ${usual.channels} # of the node states that are pooled
pool: sum # mean, max, hierarchical
stages: 2 # of hierarchical pooling
dropout: 0.0 # in the MLP after pooling
