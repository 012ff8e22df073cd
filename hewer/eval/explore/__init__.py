"""`hewer explore`: the lifelong learner in a world, with its folder and report."""

from hewer.eval.explore.config import Exploration, load_exploration
from hewer.eval.explore.runner import explore

__all__ = ["Exploration", "explore", "load_exploration"]
