"""A job, and the way of a frame through it."""
