"""The solver's plans for level 1 of the suite, mended so that each step follows from the transcript alone."""

import random
import re
from collections.abc import Iterator, Sequence

from hewer.core.briefing import BriefedPlanner
from hewer.core.mission import Mission
from hewer.envs.suite.parts.order_book import ingredients
from hewer.planners.recipes import Plan
from hewer.text.queries import FindNearest
from hewer.train.llm.play.rewording import reworded
from hewer.train.llm.play.teacher import Call, Move, Script, Teacher

_SLIPS = 0.12
_PLACE = re.compile(r"\((-?\d+), (-?\d+), (-?\d+)\)")
_PLENTY = {"log": 6, "planks": 24, "cobblestone": 16}
"""The round amounts of the lessons on items, since a small model cannot do the exact sums."""


def _at(cell: Sequence[object]) -> dict[str, object]:
    return dict(zip("xyz", cell, strict=True))


def _calls(plan: Sequence[Call]) -> Iterator[Call]:
    """A plan's options, with a block at a time in place of a list of cells."""
    for step in plan:
        if step.get("option") == "build":
            yield from ({"option": "place", "item": block, **_at(cell)} for *cell, block in step["cells"])
        elif "option" in step:
            yield {key: value for key, value in step.items() if key != "may_fail"}


class SuiteTeacher(Teacher, BriefedPlanner):
    """Plays level 1 of one family.

    The solver goes straight to places that only the generator knows, and gives up without trying. This asks or
    tries first. Most families need no mending, as their goals name every place.
    """

    name = "solver"

    def __init__(self, family: str) -> None:
        self._family = family

    def reset(self, mission: Mission) -> None:
        assert self.briefing is not None
        self._random = random.Random(f"{self._family} {mission.seed}")
        self._definition = self.briefing["definition"]
        self._plan = list(_calls(self.briefing["facts"].get("plan") or ()))
        super().reset(mission)

    def reword(self, goal: str) -> str:
        return reworded(goal, self._random)

    def script(self) -> Script:
        mended = {
            "tech": self._tech,
            "craft": self._craft,
            "rules": self._rules,
            "terrain": self._terrain,
            "search": self._search,
            "fight": self._fight,
        }
        return mended[self._family]() if self._family in mended else self._follow(self._plan)

    def _follow(self, calls: Sequence[Call]) -> Script:
        """Now and then it first tries a later call that is refused, to show the way back from that."""
        for n, call in enumerate(calls):
            too_soon = [later for later in calls[n + 1 :] if self.refusal(later)]
            if too_soon and self._random.random() < _SLIPS:
                yield Move(self._random.choice(too_soon), taught=False)
            went_well = yield Move(call)
            if not went_well:
                yield Move(call)

    def _wanted(self) -> tuple[str, int]:
        """The item that the goal asks for in the end, and how many."""
        found = self._definition["success"]
        while "item" not in found:
            found = found[-1] if isinstance(found, list) else found.get("of") or next(iter(found.values()))
        return found["item"], found.get("n", 1)

    def _tech(self) -> Script:
        plan = Plan(self.now.inventory, [])
        plan.need(*self._wanted())
        steps = [step.to_dict() for step in plan.steps]
        yield from self._follow([step | {"n": _PLENTY.get(step["item"], step["n"])} for step in steps])

    def _craft(self) -> Script:
        """The goal is declared impossible only once a refusal has shown what is lacking."""
        item, n = self._wanted()
        steps = [("planks", 4 * self.now.count("log")), ("stick", ingredients({item: n})["stick"]), (item, n)]
        calls = [{"option": "craft", "item": name, "n": count} for name, count in steps if count]
        if not self._definition.get("impossible"):
            yield from self._follow(calls)
            return
        for call in calls:
            went_well = yield Move(call)
            if not went_well:
                break
        yield Move({"option": "impossible"})

    def _rules(self) -> Script:
        """The goal names the rock, and a query says where it is."""
        *digs, finish = self._plan
        (rock,) = self._definition["start"]["rules"]["drops"]
        yield Move({"option": "find_nearest", "kind": rock, "n": len(digs)})
        cells = FindNearest(rock, len(digs)).data(self.interface.memory)
        yield from self._follow([*({"option": "dig", **_at(cell)} for cell in cells), finish])

    def _terrain(self) -> Script:
        """The controller tunnels by itself."""
        return self._follow(self._plan[-1:])

    def _search(self) -> Script:
        """It tries the chests in the order in which the goal names them."""
        for cell in _PLACE.findall(self.mission.text):
            yield Move({**self._plan[0], **_at([int(number) for number in cell])})

    def _fight(self) -> Script:
        """The solver knows the monster's id and the middle of its den. A query gives the id, which is enough."""
        yield from self._follow(self._plan[:2])
        (monster,) = self.now.hostiles
        yield Move({"option": "find_nearest", "kind": monster.kind, "n": 1})
        yield from self._follow([{"option": "attack", "id": monster.id}])
