"""Columns of dates."""
