format: 2
seed: 0
runs: 1
metric: null
log_metrics: []
log_values: {}
baselines: null
adapt_target: true
normalize_features: false
keep_features: []
transforms: []
augment: []
trainer:
  epochs: 6
  patience: null
  select: metric
  clip_norm: null
loader:
  batch_size: null
  fanout: null
  replace: false
loss:
  kind: auto
  label_smoothing: 0.0
  class_weights: null
  delta: null
extra_loss:
  weight: 1.0
init_from: null
init_overlap: refuse
freeze: false
device: auto
fast: true
workers: auto
threads: auto
checkpoint_seconds: 30.0
data_dir: /project/data
mirror: null
output_dir: a
dataset:
  _target_: gnnbench.data.files.read_files
  edges: /project/examples/edges.csv
  nodes: /project/examples/nodes.csv
  features: null
  graph: null
  graphs: null
  series: null
  target: topic
  kind: null
  directed: null
  id: null
  source: null
  destination: null
  weight: null
  split: null
  graph_id: null
  smiles: null
  time: null
  encoding: null
  sheets: null
  date_format: null
  decimal: null
  gaps: null
  id_case: null
  columns: null
  ignore: null
  categories: null
  numbers: null
  dates: null
  text: null
  header: null
  no_header: null
  unknown_nodes: null
  repeated_edges: null
  invalid_smiles: null
task:
  _target_: gnnbench.tasks.node.NodeTask
  channels: null
  consistency:
    weight: 0.0
    draws: 4
    temperature: 0.5
    loss: squared
    confidence: 0.0
    warmup: 0
    sample: null
split:
  _target_: gnnbench.tasks.splits.auto
  inductive: false
  safeguards: true
  seed: null
  val: 0.2
  test: 0.2
  train: null
model:
  _target_: gnnbench.models.stack.Stack
  conv:
    _target_: gnnbench.models.convs.GCN
    _partial_: true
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
optimizer:
  _target_: torch.optim.Adam
  inner_weight_decay: null
  lr: 0.01
  weight_decay: 5.0e-05
  betas:
  - 0.9
  - 0.999
  eps: 1.0e-08
  fused: true
scheduler: null
transform: {}
augmentation: {}
own_metric: {}
only_for: null
tune: null
published: null
own_data: true
names:
  dataset: files
  model: gcn
  task: node
  split: auto
  optimizer: adam
  scheduler: none
  loader: full
  loss: auto
  experiment: null
  tune: null
pruning: {}
derived:
  optimizer.fused: fast
  model: model.hidden_channels, trainer.epochs
overrides:
- data_dir=/project/data
- model.hidden_channels=4
- trainer.epochs=6
- dataset=files
- dataset.edges=examples/edges.csv
- dataset.nodes=examples/nodes.csv
- dataset.target=topic
- output_dir=a
cwd: /project
