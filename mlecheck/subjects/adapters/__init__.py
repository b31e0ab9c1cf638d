"""One file for each library, named after its package, which calls it as its docs tell a user to.

A name in the file that is a family's is a fitter of that family. `FAMILY__LABEL` is a further one. `KNOWN` lists
documented departures from the MLE. No file imports mlecheck, because reproducers are cut from their source.
"""
