# Stratified shares, drawn anew for each seed.
defaults: [/settings/split/random]
