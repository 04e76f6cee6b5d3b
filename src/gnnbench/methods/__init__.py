"""How a task is learnt. A method fits, predicts, saves and loads; nothing above this layer knows which it is."""
