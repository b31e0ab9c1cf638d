"""Hypotheses on why an answer is wrong, each tested on the witness."""
