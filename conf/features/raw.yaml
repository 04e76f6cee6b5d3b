# @package _global_
normalize_features: false
