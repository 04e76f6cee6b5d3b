format: 2
seed: 0
runs: 1
metric: null
log_metrics: []
baselines: null
adapt_target: true
normalize_features: false
keep_features: []
transforms: []
device: auto
workers: auto
threads: auto
checkpoint_seconds: 30.0
data_dir: /project/data
mirror: null
output_dir: d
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
  _target_: gnnbench.auto.ensemble.Ensemble
  effort: 0.2
transform: {}
own_metric: {}
only_for:
  tasks:
  - node
  - edge
  - graph
  - forecast
  because: its members learn from given labels or series
tune: null
published: null
own_data: true
names:
  dataset: files
  model: auto
  task: node
  split: auto
  optimizer: null
  scheduler: null
  loader: null
  loss: null
  experiment: null
  tune: null
pruning: {}
derived:
  optimizer.fused: fast
overrides:
- data_dir=/project/data
- dataset=files
- dataset.edges=examples/edges.csv
- dataset.nodes=examples/nodes.csv
- dataset.target=topic
- model.effort=0.2
- output_dir=d
- model=auto
cwd: /project
