# @package _global_
defaults: [roman_empire, _self_]

dataset:
  name: Minesweeper
metric: roc_auc
