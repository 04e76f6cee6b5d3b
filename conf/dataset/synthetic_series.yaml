# @package _global_
defaults:
  - /settings/dataset/synthetic_series
  - _self_
  - override /task: forecast
