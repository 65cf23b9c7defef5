"""Labelling photos, and browsing a model's errors on them."""
