"""Planners, which choose the next option. They see observations and nothing else."""
