"""The game's systems, one to a file. `tick` runs them in order."""
