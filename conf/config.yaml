# Later entries win, and the command line wins over all of them.
# A data set chooses its task, and a task its model, split and loader, unless you choose others.
# `settings/...` are no files: config/defaults.py makes them from the typed settings, such as `JobOptions` for `job`.
defaults:
  - _self_
  - runtime: gnnbench
  - settings/job
  - optional settings/task: ${task}
  - features: raw
  - loader: full
  - optional node_split: auto # only a name: the split that the data set is usually given for task=node
  - split: ${node_split}
  - optimizer: adam
  - scheduler: none
  - loss: auto
  - optional on_own_data/length: ${gnnbench.preset_file:} # for your models; a shipped one lists it after its values
  - model: gcn # on your own data, config/default_model.py chooses auto in its place
  - preset: auto # only a name: whether the files of on_own_data/ apply
  - optional recipe: ${model}_${dataset} # a paper's settings for that data set, if they differ
  - optional settings/own_optimizer: ${optimizer} # your own file again, so that it beats the model's values
  - task: node
  - dataset: cora
  - tune: null
  - experiment: none
  - optional recipe@_global_: ${experiment}_${model} # an experiment's settings for that model
