"""Columns as features."""
