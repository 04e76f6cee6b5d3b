# The earliest steps train, and the latest test.
_target_: gnnbench.tasks.splits.time
val: ${usual.forecast.val}
test: ${usual.forecast.test}
