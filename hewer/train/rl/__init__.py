"""Reinforcement learning from nothing, within a budget of ticks: the stage `rl`, and its learners."""
