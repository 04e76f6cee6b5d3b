_target_: gnnbench.tasks.node.NodeTask
