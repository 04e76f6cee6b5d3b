# Each seed tests on the next fold: runs=10 covers all ten.
defaults: [/settings/split/kfold]
