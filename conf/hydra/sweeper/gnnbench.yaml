# The class is in cli/sweeper.py.
_target_: hydra_plugins.gnnbench._sweeper.Sweeper
params: null
max_batch_size: null
