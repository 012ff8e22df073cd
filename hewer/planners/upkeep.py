"""Looking after a player whose work something else decides: meals, and shelter for the night."""

from collections.abc import Callable

from hewer.core.mission import Mission
from hewer.core.options import Collect, Eat, Explore, Option, Outcome, Shelter
from hewer.core.options.eating import best_food
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, DATA, FOOD, is_night
from hewer.core.sources import best_source, least_tool, needs_monsters

MEAT = {mob: next(d["item"] for d in DATA["mobs"][mob]["drops"] if d["item"] in FOOD) for mob in ANIMALS}
BEDTIME = 12_600
ASSIST = "upkeep by rule: meals and night shelter"
_PAUSE = 1200


def pickaxe_for(step: Option) -> str | None:
    """The pickaxe that a step digs with, if it is work underground."""
    source = best_source(step.item) if isinstance(step, Collect) else None
    tool = least_tool(source.what) if source and source.how == "mine" else None
    return tool if tool and tool.endswith("pickaxe") else None


def hungry(now: Percept) -> bool:
    """Whether it is time to eat what is held."""
    food = best_food(now)
    if food in ("rotten_flesh", "chicken"):
        return now.food <= 6 or (now.food < 18 and now.health < 10)
    return food is not None and (now.food <= 14 or (now.food < 18 and now.health < 20))


def bedtime(now: Percept, mission: Mission) -> bool:
    """Whether it is late enough, in a world with monsters, to take shelter."""
    return mission.mobs and is_night(now.time) and now.time >= BEDTIME


def hunt(now: Percept, n: int) -> Collect:
    """The option that gets n meat: from the nearest animal worth hunting, or else from a cow."""
    near = [mob.kind for mob in now.entities if mob.kind in MEAT and mob.kind != "chicken"]
    return Collect(MEAT[near[0] if near else "cow"], n)


class Upkeep:
    """Decides when a meal, a hunt or a shelter must come before the work.

    Args:
        mission: The episode's mission.
        cannot: Why the controller cannot do an option, if it cannot.
    """

    def __init__(self, mission: Mission, cannot: Callable[[Option], str | None]) -> None:
        self._mission = mission
        self._cannot = cannot
        self._not_before: dict[str, int] = {}

    def need(self, now: Percept, work: Option) -> Option | None:
        """What must come before some work."""
        outdoors = isinstance(work, Explore) or (
            isinstance(work, Collect)
            and best_source(work.item) is not None
            and not (pickaxe_for(work) or needs_monsters(work.item) or work.item in ("crafting_table", "furnace"))
        )
        starving = now.food <= (17 if now.health < 12 else 10) and not best_food(now) and now.time < 10_000
        wanted = (
            Eat() if hungry(now) else None,
            Shelter() if outdoors and bedtime(now, self._mission) else None,
            hunt(now, 3) if starving else None,
        )
        due = (option for option in wanted if option and now.tick >= self._not_before.get(option.name, 0))
        return next((option for option in due if not self._cannot(option)), None)

    def ended(self, outcome: Outcome, now: Percept) -> None:
        """Note how one of its options ended. One that did not succeed is not tried again for a minute."""
        if outcome.status != "succeeded":
            self._not_before[outcome.option.name] = now.tick + _PAUSE
