# The options are those of `LinkSettings`.
# config.yaml lists their defaults earlier, so that a model can change them.
{}
