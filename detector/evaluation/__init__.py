"""Scoring detections against labels, and models against each other."""
