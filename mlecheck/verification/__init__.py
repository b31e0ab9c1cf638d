"""Judging one fit of one data set."""
