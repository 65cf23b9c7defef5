"""What carries over from frame to frame: optical flow, tracks, blur and counts."""
