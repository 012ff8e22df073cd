"""The first-person renderer."""
