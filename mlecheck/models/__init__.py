"""The models, one to a file. A file whose name starts with an underscore holds what its neighbours share."""
