"""Datasets of play, and their other forms: Minari, VPT's recordings, and shards for training."""
