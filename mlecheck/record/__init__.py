"""The one JSON record of a run, from which every view is drawn."""
