"""Functions from a data set to a new one, with more features or more edges. None changes its input."""
