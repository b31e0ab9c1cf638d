"""Kinds of parameter. Each carries its domain, its unconstrained coordinates and how its true values are drawn."""
