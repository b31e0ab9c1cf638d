"""The maximum of a likelihood, the gap to it, and the proof of that gap."""
