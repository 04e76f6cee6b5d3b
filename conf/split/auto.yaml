# The split that comes with the data if there is one, and a random one otherwise.
defaults: [/settings/split/auto]
