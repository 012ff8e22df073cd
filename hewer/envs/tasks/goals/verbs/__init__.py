"""The verbs of a goal, by subject. Importing a module registers its verbs."""

from hewer.envs.tasks.goals.verbs import build, farm, get, go, handle, live, make, mobs

__all__ = ["build", "farm", "get", "go", "handle", "live", "make", "mobs"]
