# Each seed tests on the next fold: runs=10 covers all ten.
_target_: gnnbench.tasks.splits.kfold
folds: 10
val: 0.1 # of what is outside the fold
