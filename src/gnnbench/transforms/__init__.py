"""Transforms and augmentations: functions that return a changed copy of a data set, and leave their input alone."""
