"""Maximising a function of many numbers. It knows no statistics."""
