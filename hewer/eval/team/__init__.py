"""`hewer team`: the crew in a world, with its folder, and its results as the world has them."""

from hewer.eval.team.config import Team, load_team
from hewer.eval.team.runner import run_team

__all__ = ["Team", "load_team", "run_team"]
