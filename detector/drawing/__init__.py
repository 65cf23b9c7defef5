"""One look for boxes and labels, on RGB for a screen and on YUV for a video."""
