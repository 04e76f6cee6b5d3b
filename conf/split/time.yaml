# The earliest steps train, and the latest test.
defaults: [/settings/split/time]
