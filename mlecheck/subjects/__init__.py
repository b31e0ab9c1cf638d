"""Calling other people's code. Nothing here that starts a worker imports NumPy, so both import it at once."""
