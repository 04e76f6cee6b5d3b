# The options are those of `EdgeSettings`.
# config.yaml lists their defaults earlier, so that a model can change them.
{}
