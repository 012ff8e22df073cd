"""The play window."""
