_target_: torch.optim.lr_scheduler.StepLR
step_size: 50
gamma: 0.5
