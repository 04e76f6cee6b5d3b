_target_: gnnbench.data.synthetic.chains
num_chains: 40
length: 10
seed: 0
