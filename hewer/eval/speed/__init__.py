"""The parts of `hewer bench`: what is played, the peers, and the plot."""
