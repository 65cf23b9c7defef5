"""The method in plain NumPy: boxes, decoding, NMS, tiles and matching."""
