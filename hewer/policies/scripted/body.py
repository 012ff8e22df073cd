"""What the routines share: the latest observation, the map, and the smallest movements of head and feet.

A routine is a generator that yields one action a tick and reads `body.now` afresh after each. It names
its state in `body.state`, and raises `Stuck` when it cannot go on.
"""

import math
import random
from bisect import bisect
from collections import deque
from collections.abc import Generator, Mapping
from itertools import pairwise
from typing import TypeAlias, TypeVar

import numpy as np

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.blocks import BASE, SLIP, UNKNOWN, WATER, drop_rule
from hewer.core.codecs import CAMERA_DEGREES
from hewer.core.geometry import Cell, Vec
from hewer.core.mission import Mission
from hewer.core.options import OptionFailed
from hewer.core.percept import Percept, VisibleEntity
from hewer.core.rules import EYE, ITEM, members
from hewer.core.sources import can_harvest
from hewer.policies.movement_keys import keys_for
from hewer.policies.scripted.navigation.astar import MAX_NODES, SEARCH
from hewer.policies.scripted.navigation.limits import MAKESHIFT, SCAFFOLD
from hewer.policies.scripted.navigation.move_costs import FLOOR, LADDER
from hewer.policies.scripted.navigation.trail import Trail
from hewer.policies.scripted.navigation.voxel_map import VoxelMap

T = TypeVar("T")
Routine: TypeAlias = Generator[Action, None, T]

_TURNS: list[float] = CAMERA_DEGREES.tolist()
_MIDPOINTS = [(a + b) / 2 for a, b in pairwise(_TURNS)]
_UNDER_THE_FEET = ((0.3, 0), (-0.3, 0), (0, 0.3), (0, -0.3), (0.3, 0.3), (0.3, -0.3), (-0.3, 0.3), (-0.3, -0.3))
"""The sides and corners of the player's box, from its middle."""
_SIGHTINGS = 256
_MEMORY = 300
"""Ticks for which a monster that has gone from sight is remembered."""


class Stuck(OptionFailed):
    """One approach has failed. A caller may try another; if none does, the option fails with this reason."""


def wrap(degrees: float) -> float:
    """An angle, brought into the range from -180 to 180."""
    return (degrees + 180) % 360 - 180


def bearing(dx: float, dz: float) -> float:
    """The yaw of a horizontal direction."""
    return math.degrees(math.atan2(-dx, dz))


def centre(cell: Cell) -> Vec:
    """The point in the middle of a cell."""
    return cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5


def _comes_back(inventory: Mapping[str, int], block: str) -> bool:
    drops = drop_rule(block).get("drops", ())
    return can_harvest(inventory, block) and [drop["item"] for drop in drops] == [block]


class Body:
    """The player, as a routine knows it.

    Attributes:
        now: The latest observation.
        mission: The episode's mission.
        map: The blocks that have been seen.
        state: What the routine is doing, for status reports. A routine may set it.
        random: A generator seeded by the mission, for any random choice.
        delay: The ticks from an observation to the effect of acting on it.
    """

    now: Percept

    def __init__(self, delay: int, node_budget: int) -> None:
        self.delay = delay
        self.node_budget = node_budget
        self.map = VoxelMap()
        self.searches = np.zeros(1, SEARCH)
        self.path = np.zeros((MAX_NODES, 3), np.int64)

    def reset(self, mission: Mission) -> None:
        """Forget the last episode."""
        self.mission = mission
        self.map.reset(mission)
        self.trail = Trail()
        self.random = random.Random(mission.seed)
        self.heading: float | None = None
        """The yaw along which to explore."""
        self.surface: int | None = None
        """The level of the ground, while the player is under it."""
        self.deepest = 0
        """The level at which bedrock has stopped a descent."""
        self.trees: set[Cell] = set()
        """The feet of trunks known to be natural, so that a half-cut or trimmed tree is still taken for one."""
        self.monsters: dict[int, tuple[VisibleEntity, int]] = {}
        """Monsters by id, each with the tick on which it was last seen."""
        self.sightings: dict[int, Vec] = {}
        """Under `visible`, where each of the latest mobs was last seen, by id."""
        self.scouted: deque[Vec] = deque(maxlen=16)
        """Far-off signs that have been followed up already."""
        self.stations: dict[str, Cell] = {}
        """The crafting table, furnace and chest that it last went to."""
        self.strips: deque[Cell] = deque(maxlen=12)
        """Where the latest stretches of a mine ended."""
        self.keep: str | None = None
        """An item that the current option wants, and which must not be built with."""
        self.materials: Mapping[str, int] = {}
        """How many of each item the current job has yet to place."""
        self.equipped: str | None = None
        """The item that the planner last said to take in hand."""
        self.state = "idle"
        self.searched = 0
        self.gave_up = 0
        """How many path searches have been made, and how many were cut short."""
        self.searched_on = -1
        """The tick on which the latest search ended."""
        self.shoved: float | None = None
        """The yaw from which the latest blow came."""
        self._hurt = False
        self.last = NOOP
        self._sent: deque[Action] = deque([NOOP] * (self.delay + 2), maxlen=self.delay + 2)

    def observe(self, now: Percept) -> None:
        """Take in one tick's observation."""
        self.now = now
        self.map.observe(now)
        # With a delay, steer by where the actions still on their way will have left the player.
        self.x = now.x + now.moved[0] * self.delay
        self.z = now.z + now.moved[2] * self.delay
        self.yaw = now.yaw
        self.pitch = now.pitch
        for sent in list(self._sent)[2:]:
            self.yaw = self.yaw + sent.yaw
            self.pitch = min(max(self.pitch + sent.pitch, -90), 90)
        if now.on_ground or now.in_water:
            self.trail.extend(now.cell)
        for mob in now.hostiles:
            if mob.in_sight or (mob.id in self.monsters and mob.distance < 6):
                self.monsters[mob.id] = (mob, now.tick)
        if self.monsters:
            present = {mob.id for mob in now.hostiles}
            self.monsters = {
                key: entry
                for key, entry in self.monsters.items()
                if now.tick - entry[1] < _MEMORY and (now.masked or key in present)
            }
        if now.masked and now.tick % 4 == 0:
            self._note_sightings(now)
        if self._hurt:
            self.shoved = bearing(-now.moved[0], -now.moved[2])
        self._hurt = now.lost > 0

    def _note_sightings(self, now: Percept) -> None:
        for entity in now.entities:
            if entity.kind not in ("item", "arrow"):
                self.sightings.pop(entity.id, None)  # so that it goes to the end
                self.sightings[entity.id] = entity.pos
        while len(self.sightings) > _SIGHTINGS:
            del self.sightings[next(iter(self.sightings))]

    def sent(self, action: Action) -> None:
        """Note the action that this tick has sent."""
        self.last = action
        self._sent.append(action)

    @property
    def eye(self) -> Vec:
        """Where the camera will be once the actions on their way have taken effect."""
        crouched = self._sent[0].buttons & keys.SNEAK
        return self.x, self.now.y + (1.27 if crouched else EYE), self.z

    @property
    def cell(self) -> Cell:
        """The cell that the player stands or floats in, which at an edge is not the one under its middle."""
        now = self.now
        at = self.map.at
        x, y, z = now.cell
        if not now.on_ground:
            return (x, y - 1, z) if BASE[at(x, y - 1, z)] == WATER and BASE[at(x, y, z)] != WATER else now.cell
        y = math.floor(now.y + 0.55)
        if not FLOOR[at(x, y - 1, z)]:
            for dx, dz in _UNDER_THE_FEET:
                i, k = math.floor(now.x + dx), math.floor(now.z + dz)
                if FLOOR[at(i, y - 1, k)]:
                    return i, y, k
        return x, y, z

    @property
    def supported(self) -> bool:
        """Whether the player is on the ground, in water or on a ladder."""
        return bool(self.now.on_ground or self.now.in_water or LADDER[self.map.at(*self.now.cell)])

    @property
    def out_of_depth(self) -> bool:
        """Whether the water here is too deep to stand in."""
        x, y, z = self.cell
        return BASE[self.map.at(x, y + 1, z)] == WATER or not FLOOR[self.map.at(x, y - 1, z)]

    @property
    def high_enough_to_dig(self) -> bool:
        """Whether a swimmer who digs should leave off swimming up.

        Under a low roof there is no air to rise to, and digging is five times as fast with the feet down. At the
        surface, a stroke too many makes the player bob, and the crosshair slips off the block.
        """
        now = self.now
        at = self.map.at
        x, y, z = self.cell
        if BASE[at(x, y + 1, z)] == WATER:
            return bool(FLOOR[at(x, y - 1, z)] and FLOOR[at(x, y + 2, z)])
        return now.y + 4 * now.moved[1] > y + 0.3

    @property
    def chosen(self) -> str | None:
        """The item in hand, if it is there because the planner said so."""
        return self.now.held if self.equipped and self.now.held in members(self.equipped) else None

    def spare_blocks(self) -> dict[str, int]:
        """How many of each item may go into bridges and pillars, in the order in which to use them."""
        held = self.now.inventory
        names = [item for item in SCAFFOLD if item in held and item != self.keep]
        if self.map.careful:
            wanted = {member for name in self.mission.items for member in members(name)}
            names += [item for item in MAKESHIFT if item in held and item not in wanted and item != self.keep]
        if others := {item: held[item] for item in names if item not in self.materials}:
            return others
        # What the job needs can be borrowed only if it comes back whole when it is dug.
        kept = {item: 1 if _comes_back(held, item) else self.materials[item] for item in names}
        return {item: held[item] - n for item, n in kept.items() if held[item] > n}

    def turn(self, yaw: float, pitch: float, buttons: int = 0) -> Action:
        """An action that turns toward a heading by the nearest of the camera's steps."""
        down = pitch - self.pitch
        right = wrap(yaw - self.yaw)
        return Action(buttons, _TURNS[bisect(_MIDPOINTS, down)], _TURNS[bisect(_MIDPOINTS, right)])

    def face(self, point: Vec, buttons: int = 0) -> Action:
        """An action that turns one step toward a point."""
        x, y, z = self.eye
        dx, dz = point[0] - x, point[2] - z
        flat = math.hypot(dx, dz)
        if flat < 0.08:
            return self.turn(self.yaw, -90 if point[1] > y else 90, buttons)
        return self.turn(bearing(dx, dz), math.degrees(math.atan2(y - point[1], flat)), buttons)

    def keys_toward(self, dx: float, dz: float, turning: float = 0.0) -> int:
        """The movement keys nearest to a direction, once this tick's turn has been made."""
        return keys_for(bearing(dx, dz) - self.yaw - turning)

    def offset(self, x: float, z: float) -> tuple[float, float]:
        """From where the player would come to rest with no keys held, to a point."""
        now = self.now
        if now.in_water or not now.on_ground:
            glide = 4.0 if now.in_water else 3.0
        else:
            drag = 0.91 * SLIP[self.map.at(now.cell[0], now.cell[1] - 1, now.cell[2])]
            glide = drag / (1 - drag)
        return x - self.x - now.moved[0] * glide, z - self.z - now.moved[2] * glide

    def settle(self, buttons: int = 0) -> Routine[None]:
        """Wait until the last action shows in the observation."""
        for _ in range(self.delay):
            yield Action(buttons)

    def command(self, verb: int, item: str, amount: int = 0, buttons: int = 0) -> Routine[None]:
        """Give an inventory command, and wait until it shows."""
        yield Action(buttons, verb=verb, item=ITEM[item], amount=min(amount, keys.MAX_COUNT))
        yield from self.settle(buttons)

    def hold(self, item: str, buttons: int = 0) -> Routine[None]:
        """Take an item in hand."""
        if self.now.held != item:
            yield from self.command(keys.EQUIP, item, buttons=buttons)

    def stand_at(self, x: float, z: float, within: float = 0.18) -> Routine[None]:
        """Shuffle onto a point close by, and come to a stop."""
        for _ in range(30 + 10 * self.delay):
            dx, dz = self.offset(x, z)
            if math.hypot(dx, dz) > within:
                yield Action(self.keys_toward(dx, dz))
                yield from self.settle()
            elif abs(self.now.moved[0]) + abs(self.now.moved[2]) > 0.05 or not self.supported:
                yield NOOP
            else:
                return

    def inspect(self, cell: Cell) -> Routine[bool]:
        """Look at a cell until it is known. Returns whether it is."""
        for _ in range(30):
            if self.map.at(*cell) != UNKNOWN:
                return True
            action = self.face(centre(cell))
            if action == NOOP and self._sent[1] == NOOP:
                break
            yield action
        return False

    def look_around(self, pitch: float) -> Routine[None]:
        """Under `visible`, turn far enough to have seen all sides."""
        for _ in range(30 if self.now.masked else 0):
            yield self.turn(self.yaw + 10, pitch)
