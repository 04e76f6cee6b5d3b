# @package _global_
defaults:
  - override /model: vgae
  - override /task: link

published:
  source: Kipf and Welling 2016, test ROC AUC
  by: dataset
  scores: {cora: 91.4, citeseer: 90.8}
  tolerance: 1.0
  runs: 10

# The paper's rate of 0.01 goes with a loss over all pairs. With one sampled negative for each link, the default of half
# that gives the same validation score as 30 negatives do at 0.01.
