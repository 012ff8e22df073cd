"""Where an agent loses its points: a study that swaps each of its parts for the reference."""
