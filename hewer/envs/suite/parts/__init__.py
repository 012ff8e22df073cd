"""What the families build their puzzles from: layouts, searches for a solution, and the steps of a plan."""
