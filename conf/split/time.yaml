# The earliest steps, nodes or edges train, and the latest test.
defaults: [/settings/split/time]
