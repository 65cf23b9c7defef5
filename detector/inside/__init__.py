"""Showing how a detector sees: its grid, its candidates, NMS, and the arithmetic of one box."""
