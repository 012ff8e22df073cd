"""The scripted controller's map, and how it finds and follows paths on it."""
