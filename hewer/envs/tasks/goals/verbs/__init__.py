"""The verbs of a goal, by subject. Importing a module registers its verbs."""

from hewer.envs.tasks.goals.verbs import building, farming, getting, going, handling, living, making, mobs

__all__ = ["building", "farming", "getting", "going", "handling", "living", "making", "mobs"]
