# The mean absolute error.
kind: mae
