"""Picking a model's data out of a table, as the options of the command line name its columns."""
