# @package _global_
defaults: [node]
