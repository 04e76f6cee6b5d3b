_target_: gnnbench.tasks.edge.EdgeTask
channels: ${usual.channels} # of the node states that the head reads
head: mlp # dot
