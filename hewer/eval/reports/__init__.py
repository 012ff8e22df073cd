"""What people read and watch of a run: its summary, its page, its videos and its live view."""
