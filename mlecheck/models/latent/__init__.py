"""Models with components, states or factors that are not observed."""
