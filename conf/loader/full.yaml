# One step an epoch, on all the training items.
batch_size: null
