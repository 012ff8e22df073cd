"""A bot's next goal, from its own inventory and what the team holds and needs. Each bot works out its own."""

import math
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from hewer.core import blocks, blueprints, items
from hewer.core.names import spoken
from hewer.core.options import Attack, Build, Deposit, Explore, Give, GoTo, Option, Place, ReturnHome
from hewer.core.percept import Percept, VisibleEntity, flat_distance
from hewer.core.rules import FOOD, ITEM, members
from hewer.planners.llm.phrases import UseSkill
from hewer.team import sites
from hewer.team.assignment import Assignment
from hewer.team.blackboard import BASE_RADIUS, Blackboard
from hewer.team.roles import Role, held, kinds
from hewer.team.supply import NeedsTeammate, Supply, equipped, ration, trip

_KEPT = {"log": 2, "cobblestone": 8, "coal": 1, "meat": 2, "cooked_meat": 3, "bread": 2, "dirt": 16}
"""What a bot holds back for itself."""
_HOUSE = {"cobblestone": 70, "torch": 1, "door": 1}
_INSPECT_EVERY = 3000
"""Ticks. Part of the house may be out of sight from where the builder rests."""
_LIGHTS = 8
_TORCHES = blocks.any_of("torch", "wall_torch")
_HAND_OVER_RANGE = 24
_CROWDED = 30
_ALERT = 16
FIT_TO_FIGHT = 12
SAME_LEVEL = 4


class Wanted(NamedTuple):
    """So many of an item or kind, to be held."""

    item: str
    n: int
    stash: bool = True
    """Whether they may be taken from the stash. What is being got for the stash may not."""


class Subgoal(NamedTuple):
    """What a bot is working toward just now."""

    key: str
    """The name under which it is put off if it fails."""
    text: str
    step: Option | None
    """What the rules would do about it. A model is not told this."""
    bringing: dict[str, int] = {}  # noqa: RUF012
    idle: bool = False
    """Whether it only passes the time, and gives way to any other."""
    wanted: Wanted | None = None
    """What it is to obtain, if it is that kind of goal."""


REST = Subgoal("rest", "Rest.", None, idle=True)
REACTION = "guard"
"""The key of the sub-goal that a monster or a wound sets."""
TASK = "task"
"""The key of the sub-goal that is the team's own task."""


def reaction_to(event: str) -> Subgoal:
    """The sub-goal that a model is given when something has happened."""
    return Subgoal(REACTION, f"Stay alive: {event}. Say done to go on as you are.", None)


def guarding(role: Role, now: Percept) -> Attack | None:
    """What the rules do about a monster in sight. Most bots leave it to the safety layer."""
    seen = threat(now)
    if seen and "patrol" in role.projects and now.health > FIT_TO_FIGHT and abs(seen.pos[1] - now.y) < SAME_LEVEL:
        return Attack(seen.kind)
    return None


def threat(now: Percept) -> VisibleEntity | None:
    """The nearest monster that is in sight and near enough to matter."""
    return next((mob for mob in now.hostiles if mob.in_sight and mob.distance < _ALERT), None)


class SubgoalChooser:
    """Works out a bot's next sub-goal. Make one for each decision.

    After `best` has been called, `needs` holds what teammates must provide.
    """

    def __init__(
        self,
        role: Role,
        blackboard: Blackboard,
        now: Percept,
        traded: frozenset[str],
        assignment: Assignment | None = None,
    ) -> None:
        self._assignment = assignment
        self._role = role
        self._blackboard = blackboard
        self._now = now
        self._supply = Supply(role, blackboard, now, traded)
        self._others = blackboard.others(role.name)
        self._at_base = trip(now, blackboard.home) < 2 * BASE_RADIUS + 8
        self.needs: dict[str, int] = {}

    def best(self, put_off: Container[str]) -> Subgoal:
        """The first sub-goal, in order of duty, whose key is not put off."""
        return next((goal for goal in self.all() if goal.key not in put_off), REST)

    def all(self) -> Iterator[Subgoal]:
        """Every sub-goal that the bot could work toward, in order of duty."""
        duties: tuple[Callable[[], Iterator[Subgoal]], ...] = (
            self._hand_over,
            self._task,
            self._kit,
            self._rations,
            self._house,
            self._deliver,
            self._produce,
            self._tidy,
            self._lights,
            self._share,
            self._idle,
        )
        return (goal for duty in duties for goal in duty())

    def obtain(self, key: str, wanted: Wanted) -> Iterator[Subgoal]:
        """The sub-goal of holding something, unless it is held or must come from a teammate."""
        if step := self.toward(*wanted):
            yield Subgoal(key, f"Obtain {wanted.n} {spoken(wanted.item)}.", step, wanted=wanted)

    def toward(self, item: str, n: int, stash: bool = True) -> Option | None:
        """The next step toward holding n of an item. What only a teammate can provide is added to `needs`."""
        try:
            return self._supply.step(item, n, stash)
        except NeedsTeammate as lack:
            self.needs[lack.item] = self.needs.get(lack.item, 0) + lack.n
            return None

    def demand(self, name: str) -> int:
        """What the stash is short of, with all that others have asked for, less what others are bringing."""
        asked = sum(post.needs.get(name, 0) - post.bringing.get(name, 0) for post in self._others.values())
        return self._role.supplies[name] + asked - self._blackboard.stash.count(name)

    def _spare(self, name: str) -> tuple[str, int]:
        item = max(kinds(name), key=self._now.count)
        return item, min(self._now.count(item), held(self._now, name) - _KEPT.get(name, 0))

    def _hand_over(self) -> Iterator[Subgoal]:
        for other, post in self._others.items():
            answered = any(other in one.bringing for one in self._others.values())
            for name, wanted in (
                post.needs.items() if trip(self._now, post.pos) < _HAND_OVER_RANGE and not answered else ()
            ):
                item, n = self._spare(name)
                # Part of what a tool takes would only lie in another pocket.
                if name in self._role.supplies and n >= wanted > 0:
                    yield Subgoal(
                        "give", f"Give {wanted} {spoken(item)} to {other}.", Give(item, wanted), {other: wanted}
                    )

    def _task(self) -> Iterator[Subgoal]:
        assignment = self._assignment
        if assignment is None or not assignment.is_due(self._now):
            return
        if assignment.is_only_words:
            yield Subgoal(TASK, assignment.text, None)
            return
        lacking = assignment.lacking(self._now)
        for item, n in lacking.items():
            yield from self.obtain(TASK, Wanted(item, n))
        if not lacking and (step := assignment.step(self._now)):
            yield Subgoal(TASK, assignment.text, step)

    def _kit(self) -> Iterator[Subgoal]:
        for tool in self._role.kit:
            if not equipped(self._now, tool):
                yield from self.obtain(tool, Wanted(tool, 1))

    def _rations(self) -> Iterator[Subgoal]:
        short = self._at_base and sum(n for item, n in self._now.inventory.items() if item in FOOD) < 2
        if short and (meal := ration(self._blackboard, "cooked_meat", "bread")):
            yield Subgoal("rations", f"Take {meal.n} {spoken(meal.item)} from the stash.", meal)

    def _house(self) -> Iterator[Subgoal]:
        blackboard = self._blackboard
        site = blackboard.places.get("house")
        if "house" not in self._role.projects:
            return
        wrong, unseen = sites.faults(self._now, site) if site else (0, 1)
        blackboard.progress["house"] = 0 if wrong else 1 if not unseen else blackboard.progress.get("house", 0)
        if site and (not unseen or flat_distance(self._now.pos, site) < 10):
            blackboard.progress["inspected"] = blackboard.tick
            blackboard.progress["floor"] = len(blueprints.holes("house", site, self._now.block))
        elif (
            site
            and blackboard.progress["house"]
            and blackboard.tick - blackboard.progress.get("inspected", 0) > _INSPECT_EVERY
        ):
            yield Subgoal("inspection", "Look over the house.", GoTo(site[0], None, site[2], 8))
        for item, usual in () if blackboard.progress["house"] else _HOUSE.items():
            # On a slope, part of the floor has to be built too.
            floor = blackboard.progress.get("floor", 0) if site and item == "cobblestone" else 0
            n = usual + floor
            # It tops up only when it has too few to go on, or a mended wall would cost a trip to the quarry.
            least = n - 8 if n > 8 else n
            if wrong and not unseen:
                least = min(n, wrong + floor + 4)
            if held(self._now, item) < least:
                yield from self.obtain("house", Wanted(item, n))
                return
        if not blackboard.progress["house"]:
            yield Subgoal("house", "Build the house.", Build("house") if site else UseSkill("build_house"))

    def _put(self, item: str, n: int) -> Iterator[Subgoal]:
        if n > 0 and self._blackboard.stash.room_for(item, n):
            yield Subgoal(f"put {item}", f"Put {n} {spoken(item)} in the stash.", Deposit(item, n), {item: n})

    def _deliver(self) -> Iterator[Subgoal]:
        for name, level in self._role.supplies.items():
            item, n = self._spare(name)
            wanted = self.demand(name)
            if wanted > 0 and (self._at_base or n >= min(wanted, max(level // 2, 1))):
                yield from (goal._replace(bringing={name: n}) for goal in self._put(item, min(n, wanted + level)))

    def _produce(self) -> Iterator[Subgoal]:
        for name, level in self._role.supplies.items() if self._blackboard.stash.cells else ():
            wanted = self.demand(name)
            if wanted > 0 and (2 * wanted >= level or any(name in post.needs for post in self._others.values())):
                wanted = min(wanted, max(level, 8))  # those who wait get a first lot sooner
                for goal in self.obtain(name, Wanted(name, wanted + _KEPT.get(name, 0), stash=False)):
                    yield goal._replace(bringing={name: wanted}, idle=name == "bread")

    def _tidy(self) -> Iterator[Subgoal]:
        """Rubble and odds and ends go in the stash before they fill the inventory."""
        now = self._now
        crowded = _CROWDED - 10 if self._at_base else _CROWDED
        if (now.obs["item_ids"][: items.SLOTS] > 0).sum() >= crowded:
            useful = {*FOOD, *members("log"), "crafting_table", "furnace", "wheat_seeds", "wheat", "iron_ingot", "coal"}
            useful |= {"stick", *members("planks")}
            for item, n in sorted(now.inventory.items(), key=lambda stack: -stack[1]):
                if item not in useful and not items.TOOL[ITEM[item]]:
                    yield from self._put(item, n - _KEPT.get(item, 0))

    def _lights(self) -> Iterator[Subgoal]:
        now = self._now
        blackboard = self._blackboard
        if "lights" in self._role.projects and blackboard.progress.get("lights", 0) < _LIGHTS:
            if now.count("torch"):
                dark = self._at_base and not now.shows(_TORCHES, 4) and flat_distance(now.pos, blackboard.home) > 5
                yield Subgoal("lights", "Place 1 torch.", Place("torch")) if dark else self._round(BASE_RADIUS)
            else:
                yield from self.obtain("lights", Wanted("torch", 4))

    def _share(self) -> Iterator[Subgoal]:
        """Sticks and planks that no earlier duty has a use for go in the stash, for the next who would craft some."""
        for item in ("stick", *members("planks")) if self._at_base and not self.needs else ():
            yield from self._put(item, self._now.count(item))

    def _round(self, reach: float) -> Subgoal:
        """Out from home and back, each time another way."""
        if math.dist(self._now.pos, self._blackboard.home) > reach / 2:
            return Subgoal("round", "Return home.", ReturnHome(), idle=True)
        return Subgoal("round", f"Explore {reach:.0f} blocks.", Explore(reach), idle=True)

    def _idle(self) -> Iterator[Subgoal]:
        projects = self._role.projects
        if "scout" in projects:
            yield self._round(self._role.leash // 3)
        if "patrol" in projects:
            yield self._round(2 * BASE_RADIUS)
        if math.dist(self._now.pos, self._blackboard.home) > BASE_RADIUS:
            yield Subgoal("home", "Return home.", ReturnHome(), idle=True)
