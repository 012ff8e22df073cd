"""The rule planner: it plans afresh from the inventory after every option, and looks after itself on the way."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

from hewer.core.geometry import Vec
from hewer.core.mission import Mission
from hewer.core.options import Collect, Craft, Eat, Explore, GoTo, Option, Outcome, ReturnHome, Shelter, Smelt
from hewer.core.percept import Percept, flat_distance
from hewer.core.roles import GiveUp, Planner
from hewer.core.rules import DAY, FOOD
from hewer.core.sources import needs_monsters
from hewer.planners.llm.state_text import STATIONS, StateText
from hewer.planners.recipes import Plan
from hewer.planners.upkeep import MEAT, bedtime, hungry, pickaxe_for

_STATIONS = {name: STATIONS[name] for name in ("crafting_table", "furnace")}
_PATIENCE = 6
_EXTRA_TRIPS = 2
_SPARE_LOGS = {"stone_pickaxe": 1, "iron_pickaxe": 4}
"""Wood for the tools that will wear out underground, by the pickaxe that the deepest ore calls for."""


def _item_of(option: Option) -> str:
    return option.to_dict().get("item", "")


class RulePlanner(Planner):
    """Works back from the mission's items through recipes, smelting, drops and tools. It uses no model.

    It plans afresh from the inventory after each option. With monsters on, it also arms itself, eats and shelters.
    It gives up on a mission that has only words.
    """

    name = "rules"
    may_block = False

    def reset(self, mission: Mission) -> None:
        self.mission = mission
        self.briefing = StateText(mission)
        self._situation = ""
        self._left: dict[str, Vec] = {}
        """Where the table and furnace that this planner has had placed are standing."""
        self._held: dict[str, int] = {}
        self._setbacks: Counter[str] = Counter()
        """Failures of each kind of option since anything was gained."""
        self._shelter_after = 0
        self._hunt_after = 0
        """The ticks before which sheltering and hunting, having failed, are not tried again."""
        self._trips = 0
        self._below = False
        """Whether the latest work was underground."""
        self._hunts_monsters = any(map(needs_monsters, mission.items))
        self._deepest: str | None = None
        """The pickaxe that the deepest ore of the latest plan calls for."""

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        self._situation = ""
        self.briefing.update(now, last)
        step = self._choose(now, last)
        if step is not None:
            self._situation = self.briefing.brief(now)
        return step

    def planned_options(self, now: Percept) -> list[Option]:
        try:
            steps = self._plan(now, []).steps
        except GiveUp:
            return []
        return [*steps, Shelter()] if self.mission.survive else steps

    def log_fields(self) -> dict[str, Any]:
        """What a model would have been told, so that a model can learn from these decisions."""
        return {"by": "rules", "situation": self._situation} if self._situation else {}

    def _choose(self, now: Percept, last: Outcome | None) -> Option | None:
        if last:
            self._learn(now, last)
        self._held = now.inventory
        if hungry(now):
            return Eat()
        step = self._next_step(now)
        if step is not None and self._should_hide(now, step):
            step = Shelter()
        if isinstance(step, (Collect, ReturnHome, GoTo, Explore)) and _item_of(step) not in _STATIONS:
            self._below = bool(pickaxe_for(step))
        return step

    def interrupt_reason(self, now: Percept, running: Option) -> str | None:
        if isinstance(running, (Shelter, Eat, Craft, Smelt)):
            return None
        if self._should_hide(now, running):
            return "night is falling"
        return "hungry" if hungry(now) else None

    def _learn(self, now: Percept, last: Outcome) -> None:
        """Note where stations were left, and count failures. Too many of one kind raise `GiveUp`."""
        for station in _STATIONS:
            if now.count(station) < self._held.get(station, 0):
                self._left[station] = now.pos
            elif station in self._left and (now.count(station) or station in last.reason):
                del self._left[station]
        if (last.status == "succeeded" and not isinstance(last.option, Explore)) or now.inventory != self._held:
            self._setbacks.clear()
        if last.status in ("succeeded", "interrupted"):
            return
        name = last.option.name
        item = _item_of(last.option)
        self._setbacks[name] += 1
        if name == "shelter":
            self._shelter_after = now.tick + 400
        elif item in MEAT.values() and item not in self.mission.items:
            self._hunt_after = now.tick + 2000
        elif name == "collect" and item in _STATIONS:
            self._left.pop(item, None)
        elif self._setbacks[name] >= _PATIENCE and not self.mission.survive:
            raise GiveUp(f"{last.option} keeps failing: {last.reason}")

    def _should_hide(self, now: Percept, step: Option) -> bool:
        """Work on the surface stops for the night, if there is time. Mining, journeys and monster hunts go on."""
        mission = self.mission
        if not bedtime(now, mission) or now.tick < self._shelter_after or isinstance(step, (Craft, Smelt, Shelter)):
            return False
        item = step.item if isinstance(step, Collect) else ""
        if pickaxe_for(step) or item in _STATIONS or (needs_monsters(item) and now.health > 10):
            return False
        spare = (mission.max_ticks or math.inf) - now.tick - (DAY - now.time)
        spare -= 8 * flat_distance(now.pos, mission.target or now.pos)
        return mission.survive or (spare > 4000 and not isinstance(step, (ReturnHome, GoTo)))

    def _stations(self, now: Percept) -> list[str]:
        """The crafting table and furnace that are at hand, and so need not be made."""
        return [name for name in _STATIONS if self._is_at_hand(name, now)]

    def _is_at_hand(self, station: str, now: Percept) -> bool:
        if station in self._left:
            return math.dist(self._left[station], now.pos) < 8
        return not self._setbacks and now.shows(_STATIONS[station], 4) > 0

    def _plan(self, now: Percept, stations: list[str]) -> Plan:
        """The mission's items, after a sword if monsters are about and a pickaxe to tunnel with."""
        plan = Plan(now.inventory, stations)
        bare = Plan(now.inventory, stations)
        for item, n in self.mission.items.items():
            bare.need(item, n)
        picks = {pickaxe_for(step) for step in bare.steps}
        if self.mission.mobs and (bare.steps or self.mission.survive):
            hard = picks - {None, "wooden_pickaxe"} or self.mission.survive or self._hunts_monsters
            plan.need_tool("stone_sword" if hard else "wooden_sword")
        if "iron_pickaxe" in picks and now.count("iron_pickaxe") and now.uses_left("stone_pickaxe") < 30:
            plan.need("stone_pickaxe", now.count("stone_pickaxe") + 1)
        for item, n in self.mission.items.items():
            plan.need(item, n)
        self._deepest = max((tool for tool in picks if tool in _SPARE_LOGS), key=_SPARE_LOGS.__getitem__, default=None)
        return plan

    def _next_step(self, now: Percept) -> Option | None:
        """The first step of the plan; after the plan, the trip to the target or the business of surviving."""
        mission = self.mission
        steps = self._plan(now, self._stations(now)).steps
        if steps:
            step = steps[0]
            if self._setbacks[step.name] >= 2 and self._setbacks[step.name] % 2 == 0:
                self._setbacks[step.name] += 1  # after every second failure, try from somewhere else
                return Explore(12)
            if isinstance(step, Collect):
                return self._before_setting_out(now, step)
            return step
        if mission.target is not None:
            if math.dist(now.pos, mission.target) <= mission.within:
                return self._another_trip(now)
            return ReturnHome() if mission.target == mission.home else GoTo(*mission.target, mission.within)
        if mission.survive:
            return self._forage(now, 6) or Shelter(2000)
        if not mission.items:
            raise GiveUp("the rule planner cannot read words, and this mission names no items to get or place to reach")
        return None

    def _another_trip(self, now: Percept) -> Option | None:
        """Home with the goods, and the episode goes on: some do not count, such as logs that a creeper blew loose."""
        if not (self.mission.protect_radius and self.mission.items) or self._trips == _EXTRA_TRIPS:
            return None
        self._trips += 1
        self.mission = replace(self.mission, items={item: now.count(item) + 4 for item in self.mission.items})
        return self._next_step(now)

    def _before_setting_out(self, now: Percept, step: Collect) -> Option:
        """Take the table along if it will be wanted, and lay in wood and food for a long stay underground."""
        wanted = self._plan(now, ["crafting_table", "furnace"]).stations
        if self._deepest:
            wanted.add("crafting_table")
        protected = self.mission.protect_radius
        may_dig = not protected or flat_distance(now.pos, self.mission.home) > protected + 8
        for station in sorted(wanted):
            if may_dig and station in self._left and station in self._stations(now):
                return Collect(station)
        if step.item == "log" and self._deepest:
            return replace(step, n=step.n + _SPARE_LOGS[self._deepest])
        if self.mission.mobs and (self._hunts_monsters or not self._below) and step.item != "log":
            return self._forage(now, 5 if self._deepest == "iron_pickaxe" or self._hunts_monsters else 0) or step
        return step

    def _forage(self, now: Percept, rations: int) -> Option | None:
        """By day, hunt until some rations are held: the nearest animal in view, or else look for one."""
        held = sum(now.count(item) for item in FOOD)
        if held >= rations or now.time > 9000 or now.tick < self._hunt_after:
            return None
        near = [mob for mob in now.entities if mob.kind in MEAT and mob.kind != "chicken"]
        if near:
            return Collect(MEAT[near[0].kind], 1)
        self._hunt_after = now.tick + (0 if self.mission.survive and now.time < 4000 else 2000)
        return Explore(24) if self.mission.survive else None
