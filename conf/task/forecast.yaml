# @package _global_
# Its options are those of `ForecastSettings`.
defaults:
  - override /model: stgnn
  - override /split: time
  - override /loader: batches
