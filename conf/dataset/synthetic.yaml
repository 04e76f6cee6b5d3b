# @package _global_
defaults:
  - /settings/dataset/synthetic_citation
  - _self_
  - override /features: normalized
