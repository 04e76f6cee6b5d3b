"""What is learnt: each task turns a data set into splits, batches, a head, a loss and scores."""
