defaults: [/settings/tune, _self_]

# `all`, then the model's own list. A range is left out if the model has no such key, or if you set that key.
space:
  all:
    - optimizer.lr=tag(log,interval(1e-3,5e-2))
    - optimizer.weight_decay=tag(log,interval(1e-6,1e-2))
    - model.dropout=interval(0.0,0.8)
    - model.hidden_channels=16,32,64,128
  gcn: ["model.num_layers=range(1,4)"]
  sage: ["model.num_layers=range(1,4)", "model.conv.root_weight=true,false"]
  gat: ["model.conv.heads=1,4,8"]
  gatv2: ["model.conv.heads=1,4,8"]
  gin: ["model.num_layers=range(2,6)", "model.dropout=interval(0.0,0.3)"]
  cheb: ["model.conv.degree=range(1,4)"]
  sgc: ["model.conv.K=range(1,7)", "optimizer.lr=tag(log,interval(1e-2,1.0))", "model.hidden_channels=choice(16)"]
  label_propagation: ["model.alpha=interval(0.5,0.99)", "model.hops=3,10,50"]
  appnp: ["model.alpha=interval(0.05,0.3)"]
  gcnii: ["model.num_layers=8,16,32", "model.conv.alpha=interval(0.1,0.5)", "model.conv.theta=interval(0.3,1.5)"]
  mpnn: ["model.num_layers=range(1,5)", "model.aggr=sum,mean,max", "model.global_state=true,false"]
  recurrent: ["model.contraction=interval(0.5,0.95)"]
  stgnn: ["model.num_layers=range(1,4)", "model.dropout=interval(0.0,0.3)"]
