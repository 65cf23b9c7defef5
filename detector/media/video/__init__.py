"""Reading and writing video: files, cameras and streams."""
