"""Running agents over many seeds, and the run folder that records it."""
