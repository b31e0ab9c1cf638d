"""A fit set against its data, as plain numbers for a view to draw."""
