"""Models of one time series."""
