"""Pictures in and out: photos, video files, cameras and streams."""
