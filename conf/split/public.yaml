# The split that comes with the data. Where there are several, the seeds take them in turn.
defaults: [/settings/split/public]
