"""What lookonce writes: annotated copies, detections, counts and data sets."""
