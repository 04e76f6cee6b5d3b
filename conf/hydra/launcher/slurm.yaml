# One Slurm task for each run. Change any of these as hydra.launcher.partition=gpu.
defaults: [submitit_slurm, _self_]

name: gnnbench
timeout_min: 240
cpus_per_task: 1
mem_gb: 8
