# The options are those of `GraphSettings`.
# config.yaml lists their defaults earlier, so that a model can change them.
{}
