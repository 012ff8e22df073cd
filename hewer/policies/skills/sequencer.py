"""Carries an option out as skills and inventory commands. It reads only the HUD, and never moves or aims."""

import math
import random
from collections.abc import Callable, Iterator
from typing import Any

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.action import NOOP, Action
from hewer.core.geometry import Vec
from hewer.core.mission import Mission
from hewer.core.options import (
    Attack,
    Collect,
    Craft,
    Eat,
    Explore,
    GoTo,
    Option,
    OptionFailed,
    Place,
    Smelt,
    TravellingOption,
)
from hewer.core.options.eating import best_food
from hewer.core.options.production import craftable
from hewer.core.percept import Percept, flat_distance
from hewer.core.roles import Controller
from hewer.core.rules import DATA, ITEM
from hewer.core.sources import can_harvest
from hewer.policies.furnace import tend
from hewer.policies.scripted.navigation.voxel_map import best_tool
from hewer.policies.skills.cues import BLOCKS_OF, Cue

Steps = Iterator[Action | Cue]
_STATIONS = ("crafting_table", "furnace")
_FAR = 1000.0
_TURN_BACK = 7
"""Blocks beyond the protected radius at which collecting stops."""
_CLEAR = 16
"""Blocks beyond the protected radius at which it may begin again."""
_ONE_BLOCK = 85
"""Ticks that one block may take to dig before the time counts as stalled."""
_SEARCH = 500
"""Ticks for which to look for a crafting table or a furnace."""


class SkillController(Controller):
    """Breaks each option into skills, such as "travel" or "collect", and gives the inventory commands itself.

    A subclass defines `perform`, which chooses the keys and the camera move for one tick of a skill.
    """

    options = ("collect", "go_to", "explore", "return_home", "craft", "smelt", "place", "attack", "flee", "eat")
    needs_commands = True
    now: Percept

    def perform(self, now: Percept, cue: Cue) -> Action:
        """The keys and the camera move for one tick of the skill that the cue names."""
        raise NotImplementedError

    def cannot(self, option: Option) -> str | None:
        if option.name not in self.options:
            return f"it cannot {option.name}"
        if isinstance(option, Collect) and option.item not in BLOCKS_OF:
            return f"it collects only {', '.join(BLOCKS_OF)}"
        if isinstance(option, Place) and (option.item not in _STATIONS or option.cell):
            return f"it places only a {' or a '.join(_STATIONS)}, and not in a given cell"
        if isinstance(option, Attack) and option.id:
            return "it cannot tell one mob from another by its id"
        if isinstance(option, TravellingOption) and option.spare:
            return "it cannot spare blocks"
        return None

    @staticmethod
    def skill_for(option: Option) -> tuple[str, str] | None:
        """The skill and target that an option cannot do without."""
        if isinstance(option, Collect | Place):
            return option.name, option.item
        if isinstance(option, Attack):
            return "attack", option.target or "monster"
        return None if isinstance(option, Craft | Smelt | Eat) else ("travel", "none")

    def reset(self, mission: Mission) -> None:
        self.mission = mission
        self._random = random.Random(mission.seed)
        self._steps: Steps = iter(())
        self._heading: float | None = None
        self._at_furnace: Vec | None = None
        """Where it stood when it last had a furnace open."""

    def start(self, option: Option) -> None:
        self._steps = iter(())
        if reason := self.cannot(option):
            raise OptionFailed(f"the controller cannot do this: {reason}")
        routines: dict[str, Callable[[Any], Steps]] = {
            "collect": self._collect,
            "go_to": self._go_to,
            "explore": self._explore,
            "return_home": self._return_home,
            "craft": self._craft,
            "smelt": self._smelt,
            "place": self._place,
            "attack": self._attack,
            "flee": self._flee,
            "eat": self._eat,
        }
        self._steps = routines[option.name](option)

    def step(self, now: Percept) -> Action | Cue:
        """What this tick calls for: an action that needs no skill, or the cue for one."""
        self.now = now
        step = next(self._steps, NOOP)
        self.state = step.skill if isinstance(step, Cue) else "at the inventory"
        return step

    def act(self, now: Percept) -> Action:
        step = self.step(now)
        return self.perform(now, step) if isinstance(step, Cue) else step

    def _hold(self, item: str | None) -> Steps:
        if item and self.now.count(item) and self.now.held != item:
            yield Action(verb=keys.EQUIP, item=ITEM[item])

    def _along(self, yaw: float) -> Vec:
        """A point far off in a direction."""
        dx = -math.sin(math.radians(yaw))
        dz = math.cos(math.radians(yaw))
        return self.now.x + _FAR * dx, self.now.y, self.now.z + _FAR * dz

    def _away_from(self, point: Vec) -> Vec:
        dx = self.now.x - point[0]
        dz = self.now.z - point[2]
        return self._along(math.degrees(math.atan2(-dx, dz)) if math.hypot(dx, dz) > 0.5 else self.now.yaw)

    def _travel(self, goal: Vec, level: bool = True, until: Callable[[], bool] = lambda: False) -> Steps:
        """Head for a point, and for its height too if `level`. Time in which it comes no nearer is stalled."""
        best = math.inf
        since = self.now.tick
        while not until():
            now = self.now
            yield from self._hold("dirt")
            point = goal if level else (goal[0], now.y, goal[2])
            if (gap := math.dist(now.pos, point)) < best - 0.7:
                best = gap
                since = now.tick
            yield Cue("travel", "none", point, now.tick - since)

    def _go_to(self, option: GoTo) -> Steps:
        yield from self._travel((option.x, option.y or 0, option.z), option.y is not None)

    def _return_home(self, _: Option) -> Steps:
        yield from self._travel(self.mission.home)

    def _explore(self, option: Explore) -> Steps:
        self._heading = self._random.uniform(-180, 180) if option.heading is None else option.heading
        yield from self._travel(self._along(self._heading), False)

    def _flee(self, _: Option) -> Steps:
        """The HUD does not show where a monster is, so it is taken to be in front."""
        yield from self._travel(self._along(self.now.yaw + 180), False)

    def _work(self, skill: str, target: str, tool: Callable[[], str | None]) -> Steps:
        """A skill that looks for its target, on ground that is not protected if it digs."""
        home = self.mission.home
        radius = self.mission.protect_radius if skill == "collect" else 0
        self._heading = self.now.yaw if self._heading is None else self._heading
        progress = self.now  # the latest tick on which the player had got somewhere or gained something

        def clear() -> bool:
            return flat_distance(self.now.pos, home) > radius + _CLEAR

        while True:
            if radius and flat_distance(self.now.pos, home) < radius + _TURN_BACK:
                yield from self._travel(self._away_from(home), False, clear)
            yield from self._hold(tool())
            now = self.now
            if math.dist(now.pos, progress.pos) > 4 or now.inventory != progress.inventory:
                progress = now
            goal = self._away_from(home) if radius else self._along(self._heading)
            yield Cue(skill, target, goal, max(now.tick - progress.tick - _ONE_BLOCK, 0))

    def _collect(self, option: Collect) -> Steps:
        block = BLOCKS_OF[option.item][0].replace("log", "oak_log")

        def tool() -> str | None:
            if not can_harvest(self.now.inventory, block):
                raise OptionFailed(f"no pickaxe that can harvest {block}")
            return best_tool(self.now, blocks.BLOCK[block])

        for n, step in enumerate(self._work("collect", option.item, tool)):
            if option.item in _STATIONS and n > _SEARCH:
                raise OptionFailed(f"no {option.item} near")
            yield step

    def _attack(self, option: Attack) -> Steps:
        weapons = DATA["attack"]

        def best_weapon() -> str | None:
            held = weapons.keys() & self.now.inventory
            return max(held, key=lambda item: (weapons[item]["damage"], item), default=None)

        yield from self._work("attack", option.target or "monster", best_weapon)

    def _place(self, option: Place) -> Steps:
        held = self.now.count(option.item)
        since = self.now.tick
        goal = self._along(self.now.yaw)
        while self.now.count(option.item) >= held:
            yield from self._hold(option.item)
            yield Cue("place", option.item, goal, self.now.tick - since)
        yield from self._work("reach", option.item, lambda: None)

    def _to_station(self, station: str, may_place: bool = True) -> Steps:
        """Put one down if one is held, and otherwise look for one. The caller stops when it can be used."""
        placing = may_place and self.now.count(station)
        steps = self._place(Place(station)) if placing else self._work("reach", station, lambda: None)
        for _, step in zip(range(_SEARCH), steps, strict=False):
            yield step
        raise OptionFailed(f"no {station} near, and none could be placed")

    def _craft(self, option: Craft) -> Steps:
        seeking: Steps | None = None
        while recipe := craftable(self.now, option.item):
            before = self.now.count(recipe.result)
            yield Action(verb=keys.CRAFT, item=ITEM[recipe.result])
            if self.now.count(recipe.result) == before:
                if not recipe.table:
                    raise OptionFailed(f"could not craft {recipe.result}: the inventory is full")
                seeking = seeking or self._to_station("crafting_table")
                for _ in range(20):
                    yield next(seeking)
        raise OptionFailed(f"ran out of ingredients for {option.item}")

    def _smelt(self, option: Smelt) -> Steps:
        goal = self.now.count(option.result) + option.n
        seeking = self._to_station("furnace", may_place=not option.resumed)
        if option.resumed and (spot := self._at_furnace):
            yield from self._travel(spot, until=lambda: math.dist(self.now.pos, spot) < 2)
        while True:
            if self.now.container[0] != "furnace":
                yield next(seeking)
                continue
            self._at_furnace = self.now.pos
            if command := tend(self.now, option, goal):
                verb, item, amount = command
                yield Action(verb=verb, item=ITEM[item], amount=min(amount, keys.MAX_COUNT))
            else:
                yield NOOP

    def _eat(self, option: Eat) -> Steps:
        yield from self._hold(option.item or best_food(self.now))
        while True:
            yield Action(keys.USE | keys.SNEAK)
