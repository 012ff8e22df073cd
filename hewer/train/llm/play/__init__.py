"""Lessons for the embedded planner: whole episodes, played by teachers through the transcript that it is shown."""
