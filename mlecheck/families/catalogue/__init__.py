"""One file per family. Its name is the family's, and it defines `FAMILY`."""
