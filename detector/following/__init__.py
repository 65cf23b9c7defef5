"""What carries over from frame to frame: motion, tracks, blur and counts."""
