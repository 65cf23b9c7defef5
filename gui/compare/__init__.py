"""Comparing two models from the window."""
