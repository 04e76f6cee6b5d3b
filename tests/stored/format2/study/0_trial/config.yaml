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
threads: 1
checkpoint_seconds: 30.0
data_dir: /project/data
mirror: null
output_dir: c
dataset:
  _target_: gnnbench.data.synthetic.chains
  seed: 0
  num_chains: 40
  length: 10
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
  seed: 0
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
  dropout: 0.482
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
  inner_weight_decay: 0.0
  lr: 0.00856
  weight_decay: 0.000726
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
tune:
  trials: 2
  round: 4
  prune: true
  final_runs: 1
  default_space: true
  space:
    all:
    - optimizer.lr=tag(log,interval(1e-3,5e-2))
    - optimizer.weight_decay=tag(log,interval(1e-6,1e-2))
    - model.dropout=interval(0.0,0.8)
    - model.hidden_channels=16,32,64,128
    gcn:
    - model.num_layers=range(1,4)
    sage:
    - model.num_layers=range(1,4)
    - model.conv.root_weight=true,false
    gat:
    - model.conv.heads=1,4,8
    gatv2:
    - model.conv.heads=1,4,8
    gin:
    - model.num_layers=range(2,6)
    - model.dropout=interval(0.0,0.3)
    cheb:
    - model.conv.degree=range(1,4)
    sgc:
    - model.conv.K=range(1,7)
    - optimizer.lr=tag(log,interval(1e-2,1.0))
    - model.hidden_channels=choice(16)
    label_propagation:
    - model.alpha=interval(0.5,0.99)
    - model.hops=3,10,50
    appnp:
    - model.alpha=interval(0.05,0.3)
    gcnii:
    - model.num_layers=8,16,32
    - model.conv.alpha=interval(0.1,0.5)
    - model.conv.theta=interval(0.3,1.5)
    mpnn:
    - model.num_layers=range(1,5)
    - model.aggr=sum,mean,max
    - model.global_state=true,false
    recurrent:
    - model.contraction=interval(0.5,0.95)
    stgnn:
    - model.num_layers=range(1,4)
    - model.dropout=interval(0.0,0.3)
published: null
own_data: false
names:
  dataset: synthetic_chains
  model: gcn
  task: node
  split: auto
  optimizer: adam
  scheduler: none
  loader: full
  loss: auto
  experiment: null
  tune: optuna
pruning: {}
derived:
  optimizer.fused: fast
overrides:
- split.seed=0
- data_dir=/project/data
- model.hidden_channels=4
- trainer.epochs=6
- dataset=synthetic_chains
- tune=optuna
- tune.trials=2
- tune.final_runs=1
- output_dir=c
- optimizer.lr=0.00856
- optimizer.weight_decay=0.000726
- model.dropout=0.482
- model.num_layers=2
cwd: /project
