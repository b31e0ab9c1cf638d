"""Judging answers. A check is a plain function, and one new file in `exact`, `statistical` or `diagnoses`."""
