"""Short exercises, each a generated world, a kit and some options to carry out."""

import random

from hewer.core.errors import HewerError, choose
from hewer.envs.suite.arena import NoRoom
from hewer.envs.suite.catalogue import FAMILIES
from hewer.envs.tasks import make_task
from hewer.planners.solver.planner import Solver
from hewer.train.visual.drills.combat import ambush, fight, hunt
from hewer.train.visual.drills.drill import Drill, Preview, unending
from hewer.train.visual.drills.gathering import chop, dig, mine, spare, workshop
from hewer.train.visual.drills.handiwork import aim, build, farm
from hewer.train.visual.drills.journeys import cacti, cross, gallery, travel, tread
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED, Assignment, ListPlanner, Rollouts
from hewer.world.truth import Truth


def suite(rng: random.Random, preview: Preview) -> Drill:
    """A task of the suite's first three levels, on a training seed."""
    name = f"{rng.choice(list(FAMILIES))}/{rng.choice((1, 1, 2, 2, 2, 3))}"
    return Drill([], 900, {}, make_task(name, {}))


_ALL = (chop, spare, travel, tread, workshop, mine, dig, fight, ambush, hunt, aim, build, farm, cross, cacti, gallery)
DRILLS = {drill.__name__: drill for drill in (*_ALL, suite)}
WEIGHTS: dict[str, float] = {"chop": 6, "spare": 3, "travel": 3, "workshop": 4, "mine": 5, "dig": 3, "fight": 5}
WEIGHTS |= {"ambush": 2, "hunt": 5, "aim": 6, "build": 5, "farm": 3, "cross": 5, "gallery": 3, "suite": 14}
WEIGHTS |= {"tread": 4, "cacti": 2}


def checked_weights(drills: dict[str, float]) -> dict[str, float]:
    """A stage's `drills`."""
    if min(drills.values(), default=0) < 0 or not any(drills.values()):
        raise HewerError("give each drill a weight of 0 or more, and one at least more than 0")
    return {choose("drill", name, DRILLS): weight for name, weight in drills.items()}


def draw_drill(
    rng: random.Random, weights: dict[str, float], rollouts: Rollouts, row: int, seed: int | None = None
) -> Assignment:
    """An episode for one of a batch's worlds, by default on a training seed."""
    world_seed = rng.randrange(FIRST_SEED, CHECK_SEED) if seed is None else seed

    def preview() -> Truth:
        rollouts.envs.reset_world(row, world_seed, task=unending("Obtain"))
        return rollouts.envs.episodes[row].truth

    (name,) = rng.choices(list(weights), list(weights.values()))
    while True:
        try:
            drill = DRILLS[name](rng, preview)
            break
        except NoRoom:
            continue
    planner = ListPlanner(drill.options) if drill.options else Solver()
    return Assignment(planner, world_seed, drill.ticks, drill.start, drill.task or unending("Obtain"), name=name)
