"""Checks that hold on every data set."""
