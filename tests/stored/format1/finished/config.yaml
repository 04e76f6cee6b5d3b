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
checkpoint_seconds: 30
data_dir: /project/data
mirror: null
output_dir: a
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
scheduler: {}
loader:
  batch_size: null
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
  directed: false
  id: null
  source: null
  destination: null
  weight: null
  split: null
  graph_id: null
  time: null
  date_format: null
  columns: null
  ignore: null
  categories: null
  no_header: null
  unknown_nodes: null
  repeated_edges: null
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
  dataset: files
  model: gcn
  task: node
  split: auto
  optimizer: adam
  scheduler: none
  loader: full
  experiment: null
  tune: null
tune: null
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
