"""Distributions. Each is also the model of independent draws from it."""
