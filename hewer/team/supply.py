"""The next step toward holding something: from the stash, by one's own work, or by asking."""

import math

from hewer.core import blocks, items
from hewer.core.options import Collect, Craft, Option, Smelt, Withdraw
from hewer.core.percept import Percept
from hewer.core.rules import ITEM, WOODS
from hewer.core.sources import ticks_to_get
from hewer.lifelong import facts
from hewer.planners.llm.phrases import UseSkill
from hewer.planners.llm.state_text import STATIONS
from hewer.planners.upkeep import hunt
from hewer.team.blackboard import Blackboard
from hewer.team.roles import RAW, Role, held

NEAR_BASE = 48
_ANYONE_CAN = 300
"""Ticks. What takes no longer to get, a bot gets for itself and does not ask for."""
_LONGEST_UNTENDED = 14_000
_LEAST = {"log": 3, "cobblestone": 8, "iron_ore": 6}


class NeedsTeammate(Exception):
    """Raised for an item that the bot's own role does not get."""

    def __init__(self, item: str, n: int) -> None:
        self.item = item
        self.n = n


def equipped(now: Percept, tool: str) -> bool:
    """Whether a tool, or a better one of its kind, is held."""
    kind = items.TOOL[ITEM[tool]]
    tier = items.TIER[ITEM[tool]]
    return any(
        item == tool or (kind and items.TOOL[ITEM[item]] == kind and items.TIER[ITEM[item]] >= tier)
        for item in now.inventory
    )


def trip(now: Percept, to: tuple[float, float, float]) -> float:
    """The distance to a point, with a climb counted for more."""
    return math.dist(now.pos, to) + 2 * abs(now.y - to[1])


def ration(blackboard: Blackboard, *foods: str) -> Withdraw | None:
    """A meal of the first of these that the stash can spare."""
    return next((Withdraw(item, min(n, 3)) for food in foods for _, item, n in blackboard.stash.free(food)), None)


def stations(now: Percept, blackboard: Blackboard) -> list[str]:
    """Those that are at hand, or a short walk away at the base."""
    near = {name for name, cell in blackboard.places.items() if trip(now, cell) < NEAR_BASE}
    return [name for name in facts.STATIONS if name in near or now.shows(STATIONS[name], 4)]


class Supply:
    """Finds the next step toward holding an item. `traded` is the goods that some role supplies."""

    def __init__(self, role: Role, blackboard: Blackboard, now: Percept, traded: frozenset[str]) -> None:
        self._role = role
        self._blackboard = blackboard
        self._now = now
        self._traded = traded
        self._stations = stations(now, blackboard)

    def step(self, name: str, n: int, stash: bool = True) -> Option | None:
        """The next option toward holding n of an item, or None if they are held.

        Args:
            name: An item, or a kind such as `meat`.
            n: How many to be holding.
            stash: Whether they may be taken from the stash.

        Raises:
            NeedsTeammate: If the item, or something that it is made of, must come from another bot.
        """
        now = self._now
        role = self._role
        if (short := n - held(now, name)) <= 0:
            return None
        others = (
            name in self._traded and name not in role.supplies and name != "log" and ticks_to_get(name) > _ANYONE_CAN
        )
        for _, item, most in self._blackboard.stash.free(name)[:1] if stash else ():
            if others or trip(now, self._blackboard.home) < NEAR_BASE:
                return Withdraw(item, min(short, most))
        if others:
            raise NeedsTeammate(name, short)
        option = self._make(name, short)
        if role.refusal(option) and not isinstance(option, UseSkill):
            raise NeedsTeammate(name, short)
        return option

    def _make(self, name: str, short: int) -> Option:
        now = self._now
        if name == "meat":
            return hunt(now, min(short, 4))
        if name == "cooked_meat" and not any(map(self._at_hand, RAW)):
            raise NeedsTeammate("meat", short)
        if name == "door" and (planks := max(map(self._planks_of, WOODS))) < 6:
            return self.step("log", held(now, "log") + 2 - planks // 4) or Collect("log")
        name = self.specific(name)
        if name == "wheat" and self.field_is_due() and any(item.endswith("_hoe") for item in now.inventory):
            return UseSkill("farm_wheat", short)
        fact = facts.fact(name)
        if fact is None:
            raise NeedsTeammate(name, short)
        lots = self._lots(fact, short)
        for item, lacking in self.lacks(name, short).items():
            if step := self.step(item, held(now, item) + lacking):
                return step
        if fact.how == "smelt":
            whole_load = fact.what == "iron_ore" and lots == now.count("iron_ore")
            return UseSkill("smelt_ores") if whole_load else Smelt(fact.what, lots)
        if fact.how == "craft":
            return Craft(name, lots * fact.lot)
        lots = max(lots, _LEAST.get(name, 1))
        by_skill = {"iron_ore": UseSkill("strip_mine", lots), "wheat": UseSkill("farm_wheat", lots)}
        return by_skill.get(name) or Collect(name, lots)

    def specific(self, name: str) -> str:
        """The kind of door or of cooked meat that there is most to make from. Any other name stays as it is."""
        if name == "cooked_meat":
            return f"cooked_{max(RAW, key=self._at_hand)}"
        if name == "door":
            return f"{max((self._planks_of(wood), wood) for wood in WOODS)[1]}_door"
        return name

    def lacks(self, item: str, short: int) -> dict[str, int]:
        """What the item's own recipe takes and the bot has not got, for the next batch toward so many more."""
        fact = facts.fact(item)
        if fact is None:
            return {}
        lots = 1 if fact.how == "collect" else self._lots(fact, short)
        lacking = {}
        for need in fact.needs:
            if need.each:
                lacking[need.item] = need.each * lots - held(self._now, need.item)
            elif need.item not in self._stations and not equipped(self._now, need.item):
                lacking[need.item] = 1
        return {name: n for name, n in lacking.items() if n > 0}

    def _lots(self, fact: facts.Fact, short: int) -> int:
        lots = short if fact.how == "collect" else math.ceil(short / fact.lot)
        if fact.how == "smelt":
            return min(lots, 8, self._at_hand(fact.what) or lots)
        if fact.item == "bread":
            return min(lots, self._now.count("wheat") // 3 or lots)  # the rest may be a day in growing
        return lots

    def _planks_of(self, wood: str) -> int:
        return 4 * self._now.count(f"{wood}_log") + self._now.count(f"{wood}_planks")

    def field_is_due(self) -> bool:
        """Then it comes before a search for more seed, which in dry country may never end."""
        blackboard = self._blackboard
        neglected = blackboard.tick - blackboard.progress.get("tended", 0) > _LONGEST_UNTENDED
        return "field" in blackboard.places and (neglected or blackboard.progress.get("ripeness", 0) >= blocks.RIPE - 2)

    def _at_hand(self, item: str) -> int:
        return self._now.count(item) + sum(n for *_, n in self._blackboard.stash.free(item))
