# @package _global_
# Its options are those of `GraphSettings`.
defaults:
  - override /split: auto
  - override /loader: batches
