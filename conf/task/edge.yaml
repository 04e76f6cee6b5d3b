# @package _global_
# Its options are those of `EdgeSettings`.
defaults:
  - override /model: sage
  - override /split: auto
