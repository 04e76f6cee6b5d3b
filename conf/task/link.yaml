# @package _global_
# Its options are those of `LinkSettings`.
defaults:
  - override /split: auto
