"""Data to try a subject on: the regimes, and their Hypothesis strategies."""
