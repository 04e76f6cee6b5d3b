"""Carry out configs: build the objects that they name, train them, and spread the runs over processes."""
