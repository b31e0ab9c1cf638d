"""Calling other people's code. Nothing here that starts a worker imports NumPy, so both import it at once.

A worker may be another Python, from 3.9 on, that has only NumPy. It imports this folder as a package of its own.
So `serve`, the files that it imports and the adapters keep to Python 3.9, and import each other by relative names.
"""
