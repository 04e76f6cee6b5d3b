# The split that comes with the data. Where there are several, the seeds take them in turn.
_target_: gnnbench.tasks.splits.public
