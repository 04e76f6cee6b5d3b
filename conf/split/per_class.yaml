# So many of each class, and the rest for testing (Shchur et al. 2018).
defaults: [/settings/split/per_class]
