"""What is to be learnt: the items, their splits, the graph that each split may see, preprocessing and scores.

A task knows nothing of how it is learnt. That is the job of `methods`.
"""
