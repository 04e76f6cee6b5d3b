# @package _global_
model:
  conv:
    heads: 1
