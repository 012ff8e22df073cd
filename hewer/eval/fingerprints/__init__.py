"""What made a result: the settings, the user's code, and the files, weights and prompts that it read."""
