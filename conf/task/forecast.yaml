# The options are those of `ForecastSettings`.
# config.yaml lists their defaults earlier, so that a model can change them.
{}
