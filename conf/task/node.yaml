_target_: gnnbench.tasks.node.NodeTask
consistency: # pull several random draws of the model toward their sharpened mean, on all nodes
  weight: ${usual.consistency} # 0 is off
  draws: 4
  temperature: 0.5
