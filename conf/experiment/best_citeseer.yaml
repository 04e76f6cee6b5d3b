# @package _global_
# Chosen on validation: see docs/results.md.
defaults:
  - override /model: grand
  - override /dataset: citeseer

seed: 1000 # the choice used lower ones
