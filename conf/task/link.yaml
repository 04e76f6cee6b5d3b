_target_: gnnbench.tasks.link.LinkTask
channels: ${usual.channels} # of the node states that the head reads
head: auto # dot, or mlp on a directed graph
self_pairs: ${usual.self_pairs} # also train on each node with itself as a link
