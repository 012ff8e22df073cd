"""The language-model planner: its prompts, the state as text, and the reading of its replies."""
