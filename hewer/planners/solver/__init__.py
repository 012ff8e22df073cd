"""The reference planner, which is told the task's definition and shows that it can be done through the options."""
