"""A policy's spatial memory. It has no weights: it places what the eyes report by the HUD's position and camera."""
