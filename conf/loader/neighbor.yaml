# GraphSAGE's neighbour sampling.
batch_size: 1024
fanout: [15, 10]
