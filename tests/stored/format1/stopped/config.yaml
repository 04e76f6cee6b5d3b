seed: 0
runs: 1
metric: null
normalize_features: false
transforms: []
augment: []
split:
  inductive: false
  seed: null
  _target_: gnnbench.tasks.splits.auto
  train: null
  val: 0.2
  test: 0.2
trainer:
  epochs: 6
  patience: null
  select: metric
  clip_norm: null
device: auto
fast: true
workers: auto
threads: auto
checkpoint_seconds: 0
data_dir: /project/data
mirror: null
output_dir: b
transform: {}
augmentation: {}
optimizer:
  _target_: torch.optim.Adam
  lr: 0.01
  weight_decay: 0.0005
  inner_weight_decay: 0.0
  betas:
  - 0.9
  - 0.999
  eps: 1.0e-08
  fused: true
scheduler:
  _target_: torch.optim.lr_scheduler.CosineAnnealingLR
  T_max: 6
  eta_min: 0.0
loader:
  batch_size: null
dataset:
  _target_: gnnbench.data.synthetic.chains
  num_chains: 40
  length: 10
  seed: 0
model:
  _target_: gnnbench.models.stack.Stack
  conv:
    _partial_: true
    _target_: gnnbench.models.convs.GCN
    normalization: sym
    improved: false
    add_self_loops: true
    bias: true
  hidden_channels: 4
  num_layers: 2
  dropout: 0.5
  input_dropout: null
  activation: relu
  norm: null
  norm_last: false
  skip: false
  jumping_knowledge: null
  embed: false
  head: conv
  output_heads: 1
task:
  _target_: gnnbench.tasks.node.NodeTask
  consistency:
    weight: 0.0
    draws: 4
    temperature: 0.5
names:
  dataset: synthetic_chains
  model: gcn
  task: node
  split: auto
  optimizer: adam
  scheduler: cosine
  loader: full
  experiment: null
  tune: null
tune: null
overrides:
- data_dir=/project/data
- model.hidden_channels=4
- trainer.epochs=6
- dataset=synthetic_chains
- checkpoint_seconds=0
- scheduler=cosine
- output_dir=b
cwd: /project
