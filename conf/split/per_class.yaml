# So many of each class, and the rest for testing (Shchur et al. 2018).
_target_: gnnbench.tasks.splits.per_class
train: 20
val: 30
