"""Watching a source: the picture, its controls, and what can be saved from it."""
