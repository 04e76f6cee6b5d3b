# Later entries win, and the command line wins over all of them.
# `settings/...` are the defaults of the typed settings. `settings/job` is `JobOptions` in config/job.py.
# `gnnbench.chosen` is the option that you chose for a group, or else the one that goes with the task.
defaults:
  - _self_
  - runtime: gnnbench
  - settings/job
  - optional settings/task: ${gnnbench.chosen:task}
  - features: raw
  - loader: ${gnnbench.chosen:loader}
  - split: ${gnnbench.chosen:split}
  - optimizer: adam
  - scheduler: none
  - model: ${gnnbench.chosen:model}
  - optional recipe: ${gnnbench.chosen:model}_${dataset}
  - ${gnnbench.own_optimizer:} # again if it is your own file, so that it beats the model's values
  - task: ${gnnbench.chosen:task}
  - dataset: cora
  - tune: null
  - experiment: none
  - optional recipe@_global_: ${experiment}_${gnnbench.chosen:model}
