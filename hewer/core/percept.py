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
    kind: str
    id: int
    pos: Vec
    distance: float
    health: float
    item: str
    amount: int
    flags: int

    @property
    def in_sight(self) -> bool:
        return bool(self.flags & observation.IN_SIGHT)

    @property
    def charging(self) -> bool:
        return bool(self.flags & observation.CHARGING)


class CrosshairTarget(NamedTuple):
    """What is under the crosshair: a block, or an entity, or neither."""

    cell: Cell | None = None
    normal: Cell = (0, 0, 0)
    state: int = 0
    entity: int = 0


class Percept:
    """One tick's observation. Under `pixels` it shows no blocks and no entities."""

    def __init__(self, obs: Observation, before: "Percept | None" = None) -> None:
        self.obs = obs
        self.tick: int = before.tick + 1 if before else 0
        self.x, self.y, self.z = x, y, z = obs["pos"].tolist()
        self.pos: Vec = (x, y, z)
        self.cell: Cell = (math.floor(x), math.floor(y), math.floor(z))
        self.moved: Vec = (x - before.x, y - before.y, z - before.z) if before else (0.0, 0.0, 0.0)
        """How far the player went on the latest tick."""
        self.yaw, self.pitch = obs["look"].tolist()
        self.health, self.food, self.air, self.armour, self.charge = obs["vitals"].tolist()
        self.on_ground, self.in_water, self.menu, self.burning, self.asleep = obs["flags"].tolist()
        self.lost: float = max(before.health - self.health, 0.0) if before else 0.0
        """Health lost on the latest tick."""
        self._stacks: bytes = obs["item_ids"].tobytes() + obs["counts"].tobytes()
        self.inventory: dict[str, int] = (
            before.inventory
            if before and before._stacks == self._stacks
            else inventory_of(obs["item_ids"].tolist(), obs["counts"].tolist())
        )
        self._hostiles: list[VisibleEntity] | None = None

    @property
    def masked(self) -> bool:
        """Whether blocks and entities show only while the camera is on them."""
        return "ids" in self.obs

    @property
    def time(self) -> int:
        return int(self.obs["time"][0])

    @property
    def biome(self) -> str:
        return rules.BIOMES[self.obs["biome"][0]]

    @property
    def held(self) -> str:
        return ITEMS[self.obs["item_ids"][self.obs["held"][0]]]

    @property
    def last_kill(self) -> Kill | None:
        return Kill.from_row(self.obs["last_kill"].tolist())

    @property
    def last_dig(self) -> BlockChange | None:
        return BlockChange.from_row(self.obs["last_dig"].tolist())

    @property
    def last_place(self) -> BlockChange | None:
        return BlockChange.from_row(self.obs["last_place"].tolist())

    @property
    def last_use(self) -> UseEvent | None:
        return UseEvent.from_row(self.obs["last_use"].tolist())

    def count(self, name: str) -> int:
        return rules.count(self.inventory, name)

    def wear(self, name: str) -> int:
        """The uses that have gone from all items of a kind."""
        return int(self.obs["wear"][self.obs["item_ids"] == rules.ITEM[name]].sum())

    def uses_left(self, name: str) -> int:
        return self.count(name) * rules.DATA["items"][name].get("durability", 0) - self.wear(name)

    @property
    def container(self) -> tuple[str, list[tuple[str, int]]]:
        """The kind of container in use ("none", "chest" or "furnace") and its slots."""
        row = self.obs["container"].tolist()
        stacks = zip(row[3 : 3 + CHEST_SLOTS], row[3 + CHEST_SLOTS :], strict=True)
        return ("none", "chest", "furnace")[row[0]], [(ITEMS[item], n) for item, n in stacks]

    @property
    def aim(self) -> CrosshairTarget:
        what, which, x, y, z, *normal = (
            self.obs["crosshair"][:8].astype(int).tolist() if "blocks" in self.obs else [0] * 8
        )
        if what != 1:
            return CrosshairTarget(entity=which)
        return CrosshairTarget((self.cell[0] + x, self.cell[1] + y, self.cell[2] + z), tuple(normal), which)  # type: ignore[arg-type]

    def block(self, x: int, y: int, z: int) -> int:
        """The state that this observation shows in a cell, or UNKNOWN."""
        i, j, k = x - self.cell[0] + SIDEWAYS, y - self.cell[1] + VERTICAL, z - self.cell[2] + SIDEWAYS
        if 0 <= j < GRID[0] and 0 <= k < GRID[1] and 0 <= i < GRID[2] and "blocks" in self.obs:
            return self.obs["blocks"].item((j * GRID[1] + k) * GRID[2] + i)
        return UNKNOWN

    def shows(self, wanted: np.ndarray, within: int) -> int:
        """How many cells within some blocks on every axis hold a state for which `wanted` is true."""
        if "blocks" not in self.obs:
            return 0
        near = slice(SIDEWAYS - within, SIDEWAYS + within + 1)
        grid = self.obs["blocks"].reshape(GRID)[max(VERTICAL - within, 0) : VERTICAL + within + 1, near, near]
        return int(wanted[grid].sum())

    @property
    def hostiles(self) -> list[VisibleEntity]:
        """Nearest first."""
        if self._hostiles is None:
            self._hostiles = self._entities(_HOSTILE)
        return self._hostiles

    @property
    def entities(self) -> list[VisibleEntity]:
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
                pos, away = (self.x + dx, self.y + dy, self.z + dz), math.hypot(dx, dy, dz)
                found.append(
                    VisibleEntity(
                        ENTITIES[int(kind)], int(id_), pos, away, health, ITEMS[int(item)], int(amount), int(flags)
                    )
                )
        return found


def flat_distance(a: Vec | Cell, b: Vec | Cell) -> float:
    return math.hypot(a[0] - b[0], a[2] - b[2])
