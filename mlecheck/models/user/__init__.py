"""Models that are known only through a user's functions, or through scipy's."""
