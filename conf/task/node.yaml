# The options are those of `NodeSettings`.
# config.yaml lists their defaults earlier, so that a model can change them.
{}
