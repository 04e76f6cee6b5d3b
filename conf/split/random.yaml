# Stratified shares, drawn anew for each seed.
_target_: gnnbench.tasks.splits.random
train: null # the rest
val: ${usual.${names.task}.val}
test: ${usual.${names.task}.test}
