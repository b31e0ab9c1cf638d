"""Arithmetic that knows nothing of statistics: special functions, matrices, derivatives, high precision."""
