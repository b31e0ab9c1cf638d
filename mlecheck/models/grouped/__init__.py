"""Models of observations in groups."""
