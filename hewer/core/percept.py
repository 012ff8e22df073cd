"""An observation in plain Python terms, for contracts, planners and controllers."""

import math
from typing import NamedTuple

import numpy as np

from hewer.core import observation, rules
from hewer.core.blocks import UNKNOWN
from hewer.core.events import BlockChange, Kill, UseEvent
from hewer.core.geometry import Cell, Vec
from hewer.core.items import CHEST_SLOTS
from hewer.core.observation import GRID, SIDEWAYS, VERTICAL, Observation, inventory_of
from hewer.core.rules import ENTITIES, ENTITY, HOSTILES, ITEMS

_WIDTH = len(observation.ENTITY_FIELDS)
_HOSTILE = frozenset(ENTITY[name] for name in HOSTILES)
_OTHERS = frozenset(range(1, len(ENTITIES))) - _HOSTILE


class VisibleEntity(NamedTuple):
    """A mob, a player, a dropped item or an arrow that an observation shows."""

    kind: str
    """Such as "zombie", "player" or "item"."""
    id: int
    """It stays the same from tick to tick."""
    pos: Vec
    """Its feet, in the world's coordinates."""
    distance: float
    """Blocks from the player's feet to its own."""
    health: float
    """Its health, in half hearts."""
    item: str
    """For a dropped item, which item it is."""
    amount: int
    """For a dropped item, how many."""
    flags: int
    """The bits of the observation's `flags` column."""

    @property
    def in_sight(self) -> bool:
        """Whether no block is between it and the player's eyes."""
        return bool(self.flags & observation.IN_SIGHT)

    @property
    def charging(self) -> bool:
        """Whether it has a drawn bow or a lit fuse."""
        return bool(self.flags & observation.CHARGING)


class CrosshairTarget(NamedTuple):
    """What is under the crosshair: a block, or an entity, or neither."""

    cell: Cell | None = None
    """The block's cell, or None if it is not a block."""
    normal: Cell = (0, 0, 0)
    """The way that the block's face points, such as (0, 1, 0) for its top."""
    state: int = 0
    """The block's state."""
    entity: int = 0
    """The entity's id, or 0 if it is not an entity."""


class Percept:
    """One tick's observation, in plain Python terms. Planners, controllers and options all read the world through it.

    It holds nothing that the observation does not, so under `pixels` it shows no blocks and no entities. Treat it as
    read-only: the safety layer and the option's test of success are given the same one.

    Args:
        obs: The env's observation.
        before: The previous tick's percept, if there is one.
    """

    obs: Observation
    """The env's own observation. Images, such as `obs["pov"]`, are found here."""
    tick: int
    """The ticks since the agent was reset. There are 20 in a second."""
    x: float
    """How far east the player's feet are."""
    y: float
    """How high the player's feet are."""
    z: float
    """How far south the player's feet are."""
    pos: Vec
    """The feet, as (x, y, z)."""
    cell: Cell
    """The block that holds the feet: `pos`, rounded down."""
    moved: Vec
    """How far the player went on the latest tick, along each axis."""
    yaw: float
    """The way that the player faces, in degrees: 0 is towards +z, and 90 is towards -x."""
    pitch: float
    """Degrees below the horizon, from -90 to 90."""
    health: float
    """From 0 to 20, in half hearts."""
    lost: float
    """The health lost on the latest tick."""
    food: float
    """From 0 to 20. At 6 or less the player cannot sprint."""
    air: float
    """The ticks of breath left, which is 300 out of water."""
    armour: float
    """Armour points, from 0 to 20."""
    charge: float
    """How far the next blow has recharged, from 0 to 1."""
    on_ground: bool
    """Whether the player is standing on something."""
    in_water: bool
    """Whether the player is in water."""
    menu: bool
    """Whether a menu is open."""
    burning: bool
    """Whether the player is on fire."""
    asleep: bool
    """Whether the player is asleep in a bed."""
    inventory: dict[str, int]
    """How many of each item the player has, by name. An item that it lacks has no key."""

    def __init__(self, obs: Observation, before: "Percept | None" = None) -> None:
        self.obs = obs
        self.tick = before.tick + 1 if before else 0
        x, y, z = obs["pos"].tolist()
        self.x = x
        self.y = y
        self.z = z
        self.pos = (x, y, z)
        self.cell = (math.floor(x), math.floor(y), math.floor(z))
        self.moved = (x - before.x, y - before.y, z - before.z) if before else (0.0, 0.0, 0.0)
        self.yaw, self.pitch = obs["look"].tolist()
        self.health, self.food, self.air, self.armour, self.charge = obs["vitals"].tolist()
        self.on_ground, self.in_water, self.menu, self.burning, self.asleep = obs["flags"].tolist()
        self.lost = max(before.health - self.health, 0.0) if before else 0.0
        self._stacks: bytes = obs["item_ids"].tobytes() + obs["counts"].tobytes()
        if before and before._stacks == self._stacks:
            self.inventory = before.inventory
        else:
            self.inventory = inventory_of(obs["item_ids"].tolist(), obs["counts"].tolist())
        self._hostiles: list[VisibleEntity] | None = None

    @property
    def masked(self) -> bool:
        """Whether blocks and entities show only while the camera is on them, as under `visible`."""
        return "ids" in self.obs

    @property
    def time(self) -> int:
        """The time of day in ticks, from 0 to 24,000: 6,000 is noon and 12,000 is dusk."""
        return int(self.obs["time"][0])

    @property
    def biome(self) -> str:
        """The biome that the player is in, such as "forest"."""
        return rules.BIOMES[self.obs["biome"][0]]

    @property
    def held(self) -> str:
        """The item in the hand, or "air"."""
        return ITEMS[self.obs["item_ids"][self.obs["held"][0]]]

    @property
    def last_kill(self) -> Kill | None:
        """The latest mob that died of the player's blow or arrow, if any has."""
        return Kill.from_row(self.obs["last_kill"].tolist())

    @property
    def last_dig(self) -> BlockChange | None:
        """The latest block that the player dug, if any."""
        return BlockChange.from_row(self.obs["last_dig"].tolist())

    @property
    def last_place(self) -> BlockChange | None:
        """The latest block that the player placed, if any."""
        return BlockChange.from_row(self.obs["last_place"].tolist())

    @property
    def last_use(self) -> UseEvent | None:
        """The player's latest use of a block or a mob that had an effect, if any."""
        return UseEvent.from_row(self.obs["last_use"].tolist())

    def count(self, name: str) -> int:
        """How many the player has of an item, or of a group such as "log"."""
        return rules.count(self.inventory, name)

    def wear(self, name: str) -> int:
        """The uses that have gone from all items of a kind."""
        return int(self.obs["wear"][self.obs["item_ids"] == rules.ITEM[name]].sum())

    def uses_left(self, name: str) -> int:
        """The uses that are left in all tools of a kind."""
        return self.count(name) * rules.DATA["items"][name].get("durability", 0) - self.wear(name)

    @property
    def container(self) -> tuple[str, list[tuple[str, int]]]:
        """The kind of container in use ("none", "chest" or "furnace"), and each slot's item and count."""
        row = self.obs["container"].tolist()
        stacks = zip(row[3 : 3 + CHEST_SLOTS], row[3 + CHEST_SLOTS :], strict=True)
        return ("none", "chest", "furnace")[row[0]], [(ITEMS[item], n) for item, n in stacks]

    @property
    def aim(self) -> CrosshairTarget:
        """The block or entity under the crosshair, if one is within reach."""
        if "blocks" not in self.obs:
            return CrosshairTarget()
        what, which, dx, dy, dz, nx, ny, nz = self.obs["crosshair"][:8].astype(int).tolist()
        if what != 1:
            return CrosshairTarget(entity=which)
        return CrosshairTarget((self.cell[0] + dx, self.cell[1] + dy, self.cell[2] + dz), (nx, ny, nz), which)

    def block(self, x: int, y: int, z: int) -> int:
        """The block state that this observation shows in a cell, or `UNKNOWN`. `hewer.core.blocks.NAMES` names it."""
        i = x - self.cell[0] + SIDEWAYS
        j = y - self.cell[1] + VERTICAL
        k = z - self.cell[2] + SIDEWAYS
        if 0 <= j < GRID[0] and 0 <= k < GRID[1] and 0 <= i < GRID[2] and "blocks" in self.obs:
            return self.obs["blocks"].item((j * GRID[1] + k) * GRID[2] + i)
        return UNKNOWN

    def shows(self, wanted: np.ndarray, within: int) -> int:
        """How many blocks of some kinds the observation shows near the player.

        Args:
            wanted: A truth table over block states, such as `hewer.core.blocks.any_of("log")`.
            within: The most blocks from the feet along any axis, up to 16.
        """
        if "blocks" not in self.obs:
            return 0
        near = slice(SIDEWAYS - within, SIDEWAYS + within + 1)
        grid = self.obs["blocks"].reshape(GRID)[max(VERTICAL - within, 0) : VERTICAL + within + 1, near, near]
        return int(wanted[grid].sum())

    @property
    def hostiles(self) -> list[VisibleEntity]:
        """The monsters that the observation shows, nearest first."""
        if self._hostiles is None:
            self._hostiles = self._entities(_HOSTILE)
        return self._hostiles

    @property
    def entities(self) -> list[VisibleEntity]:
        """Every entity that the observation shows: first the monsters, then the rest, each nearest first."""
        return [*self.hostiles, *self._entities(_OTHERS)]

    def _entities(self, kinds: frozenset[int]) -> list[VisibleEntity]:
        rows = self.obs.get("entities")
        if rows is None:
            return []
        found = []
        for n, kind in enumerate(rows[::_WIDTH].tolist()):
            if not kind:
                break
            if kind in kinds:
                _, id_, dx, dy, dz, _, health, item, amount, flags = rows[n * _WIDTH : (n + 1) * _WIDTH].tolist()
                entity = VisibleEntity(
                    kind=ENTITIES[int(kind)],
                    id=int(id_),
                    pos=(self.x + dx, self.y + dy, self.z + dz),
                    distance=math.hypot(dx, dy, dz),
                    health=health,
                    item=ITEMS[int(item)],
                    amount=int(amount),
                    flags=int(flags),
                )
                found.append(entity)
        return found


def flat_distance(a: Vec | Cell, b: Vec | Cell) -> float:
    """The distance between two points, leaving height out."""
    return math.hypot(a[0] - b[0], a[2] - b[2])
