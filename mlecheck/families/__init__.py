"""What a model is: parameter kinds, supports and data, then one file per family in `catalogue`."""
