"""Labelling photos by hand, with a model's help. The window only shows it."""
