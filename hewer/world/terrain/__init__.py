"""Terrain: each chunk is made from the seed and its position alone, so the order of visits does not matter."""
