# GraphSAGE's neighbour sampling.
batch_size: 1024
fanout: [15, 10] # neighbours of a target, then of those; -1 is all; the last goes for further layers
replace: false # a node with too few fills up with repeats
