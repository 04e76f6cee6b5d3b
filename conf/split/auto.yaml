# The split that comes with the data if there is one, and a random one otherwise.
defaults: [random, _self_]

_target_: gnnbench.tasks.splits.auto
