# For molecules: shares drawn anew for each seed, with no Bemis-Murcko scaffold in two parts.
defaults: [/settings/split/scaffold]
