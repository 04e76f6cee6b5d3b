# Later entries win. The loader, split, task and model take their options from `usual` below, unless chosen.
defaults:
  - _self_
  - transform: all
  - augmentation: all
  - optimizer: adam
  - scheduler: none
  - loader: null
  - split: null
  - dataset: cora
  - model: usual
  - task: usual
  - optional recipe: ${model}_${dataset}
  - tune: null
  - experiment: none
  - optional recipe@_global_: ${experiment}_${model}

seed: 0
runs: 1 # with seeds seed, seed + 1, ...
metric: null # selects the epoch; null is the target's usual one
normalize_features: false # divide each row by its sum, before any transforms
keep_features: [] # use these even if they are row numbers, or copies of the target
transforms: [] # applied once; their options are in transform/all.yaml
augment: [] # drawn for each training step; their options are in augmentation/all.yaml

split:
  inductive: false # hide the validation and test nodes from training
  safeguards: true # a drawn split keeps repeated edges or graphs together, and passes over placeholder labels
  seed: null # one split for all runs; null draws each run's with its own seed

trainer:
  epochs: 200
  patience: null # stop this many epochs after the best one
  select: metric # keep the epoch with the best validation metric or loss, or the last
  clip_norm: null

device: auto
fast: true
workers: auto # processes for a sweep or several runs
threads: auto # for each run
checkpoint_seconds: 30

data_dir: ${oc.env:GNNBENCH_DATA,${gnnbench.cache_dir:}}
mirror: null
output_dir: outputs

# What goes with each task. Data sets and models may change it, and the command line has the last word.
usual:
  task: node
  tasks: [node, edge, link, graph, forecast]
  channels: ${oc.select:model.hidden_channels,64}
  consistency: 0.0
  self_pairs: false
  node: {model: gcn, split: auto, loader: full, val: 0.2, test: 0.2}
  edge: {model: sage, split: auto, loader: full, val: 0.2, test: 0.2}
  link: {model: gcn, split: random, loader: full, val: 0.05, test: 0.1}
  graph: {model: gcn, split: auto, loader: batches, val: 0.1, test: 0.1}
  forecast: {model: stgnn, split: time, loader: batches, val: 0.1, test: 0.2}

# The tasks that the model can do, and why not the others.
fits:
  tasks: [node, edge, link, graph]
  because: it has no network over time. Use model=stgnn, which takes any conv
