"""Our own YOLO. `model` runs an exported one, and the other modules need torch."""
