"""An agent that sets its own tasks, writes its own skills and repairs them. `hewer explore` runs it."""
