"""Checks that hold in distribution."""
