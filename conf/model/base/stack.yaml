# @package model
# The layer stack, with the options of `StackSettings`.
# A model adds `conv`, which is called as conv(in_channels, out_channels).
defaults: [/settings/model/stack, _self_]

conv:
  _partial_: true
  _target_: ???
