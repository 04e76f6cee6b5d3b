# @package _global_
defaults: [link]
