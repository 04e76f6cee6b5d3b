# Shuffled mini-batches of graphs or windows.
batch_size: 32
