# Squared for errors below `delta`, and linear above it.
kind: huber
delta: 1.0 # in standard deviations of the training targets
