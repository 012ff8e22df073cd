"""Controllers, which turn the current option into keys. They see observations and nothing else."""
