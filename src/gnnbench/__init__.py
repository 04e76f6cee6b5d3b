"""Fast, trustworthy graph neural network experiments on PyTorch Geometric."""
