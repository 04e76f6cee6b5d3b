# @package _global_
# How gnnbench sets up Hydra. A job's folder has its own config.yaml and log.txt, so Hydra writes neither.
defaults:
  - override /hydra/sweeper: gnnbench
  - override /hydra/job_logging: none
  - override /hydra/hydra_logging: none

hydra:
  job:
    name: gnnbench
  run:
    dir: ${gnnbench.new_folder:${output_dir},${gnnbench.title:}}
  sweep:
    dir: ${gnnbench.new_folder:${output_dir},sweep}
    subdir: ${gnnbench.job_name:}
  output_subdir: null
