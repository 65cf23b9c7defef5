"""What the window shows, without the window: feeds, inference and display on their own threads."""
