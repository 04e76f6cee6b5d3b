drop_edges:
  _target_: gnnbench.transforms.augment.drop_edges
  p: 0.2
drop_nodes:
  _target_: gnnbench.transforms.augment.drop_nodes
  p: 0.1
mask_features:
  _target_: gnnbench.transforms.augment.mask_features
  p: 0.2
