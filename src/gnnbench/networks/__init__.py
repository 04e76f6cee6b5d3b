"""How a neural network does each task: its head, its batches and its loss."""
