_target_: torch.optim.SGD
lr: 0.01
weight_decay: 5e-4
momentum: 0.9
