"""The PyQt6 window: shows results, produces settings."""
