# @package _global_
# For counts of words.
normalize_features: true
