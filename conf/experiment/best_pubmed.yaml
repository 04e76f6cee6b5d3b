# @package _global_
# Chosen on validation: see docs/results.md.
defaults:
  - override /model: grand_plus
  - override /dataset: pubmed

seed: 1000 # the choice used lower ones
