# @package model
# The layer stack. A model adds `conv`, a factory that is called as conv(in_channels, out_channels).
_target_: gnnbench.models.stack.Stack
conv:
  _partial_: true
  _target_: ???
hidden_channels: 16 # the total over attention heads
num_layers: 2
dropout: 0.5 # before every layer
input_dropout: null # another rate for the first
activation: relu
norm: null # batch, layer
norm_last: false # after the activation, not before it
skip: false # true, linear
jumping_knowledge: null # cat, max, lstm
embed: false # a linear layer before the first conv
head: conv # linear, mlp
output_heads: 1 # attention heads of a conv that gives the output; they are averaged
