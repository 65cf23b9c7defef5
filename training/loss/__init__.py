"""What the head is asked to predict, and how far off it is."""
