_target_: torch.optim.Adam
lr: 0.01
weight_decay: 5e-4
betas: [0.9, 0.999]
eps: 1e-8
fused: ${fast}
