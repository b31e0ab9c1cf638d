"""Models of a response, given a row of a design matrix."""
