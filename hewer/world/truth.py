"""The world as it really is, for judges and tests. Agents never see this."""

import math
from typing import Any, NamedTuple

import numpy as np

from hewer.core.blocks import NAMES
from hewer.core.errors import HewerError
from hewer.core.events import BlockChange, Kill, UseEvent
from hewer.core.geometry import Cell, Vec
from hewer.core.observation import inventory_of
from hewer.core.rules import BIOMES, BORDER, DAY, ENTITIES, HEIGHT, ITEMS
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.events import Event as Event
from hewer.world.state import CAUSES, LIMITS

_FARTHEST = 2 * BORDER


class Entity(NamedTuple):
    """A mob, a dropped item, an arrow or a falling block."""

    type: str
    """A name from `hewer.core.rules.ENTITIES`, such as `cow` or `item`."""
    id: int
    """It stays the same for as long as the entity exists."""
    pos: Vec
    health: float
    item: str | None
    """What a dropped item is."""
    amount: int
    """How many it is."""


def _pos(body: Any) -> Vec:
    return float(body["x"]), float(body["y"]), float(body["z"])


def _totals(slots: np.ndarray) -> dict[str, int]:
    return inventory_of(slots["item"].tolist(), slots["n"].tolist())


def _locate(x: float, y: float, z: float) -> tuple[tuple[int, int], int]:
    if not (abs(x) <= _FARTHEST and abs(y) <= _FARTHEST and abs(z) <= _FARTHEST):
        raise HewerError(f"a place is three numbers within {_FARTHEST:,} of 0, not {(x, y, z)}")
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    return (i >> 4, k >> 4), j << 8 | (k & 15) << 4 | i & 15


class Truth:
    """One player and the world around it, as they really are. A task's `begin` and `judge` read this.

    It is a live view, so its values change with each tick. What it returns is a copy, which a judge may keep.
    Places are in blocks, and a place with fractions means the cell that holds it. Names are the game's, in lower case.
    """

    def __init__(self, store: ChunkStore, player: int) -> None:
        self._world = store.record
        self._store = store
        self._player = player
        self._body = store.record["bodies"][player]
        self._person = store.record["people"][player]

    def __reduce__(self) -> tuple[type["Truth"], tuple[ChunkStore, int]]:
        return Truth, (self._store, self._player)

    @property
    def pos(self) -> Vec:
        """The x, y and z of the player's feet. y is up."""
        return _pos(self._body)

    @property
    def yaw(self) -> float:
        """The heading in degrees: 0 faces +z, and 90 faces -x."""
        return float(self._body["yaw"])

    @property
    def pitch(self) -> float:
        """The tilt of the view in degrees. Positive is down."""
        return float(self._body["pitch"])

    @property
    def on_ground(self) -> bool:
        """Whether the player stands on something."""
        return bool(self._body["on_ground"])

    @property
    def health(self) -> float:
        """From 0, which is dead, to 20."""
        return float(self._body["health"])

    @property
    def food(self) -> int:
        """From 0, which is starving, to 20."""
        return int(self._person["food"])

    @property
    def air(self) -> int:
        """The ticks of breath left, up to 300."""
        return max(int(self._person["air"]), 0)

    @property
    def damage_taken(self) -> float:
        """All the health that the player has lost since the reset."""
        return float(self._person["damage_taken"])

    @property
    def hurt_by(self) -> str:
        """The cause of the latest damage, and so of a death."""
        return CAUSES[self._body["cause"]]

    @property
    def inventory(self) -> dict[str, int]:
        """How many of each item the player carries or wears. An item that it lacks is left out."""
        return _totals(self._person["slots"])

    @property
    def tick(self) -> int:
        """The ticks played since the reset."""
        return int(self._world["tick"])

    @property
    def time(self) -> int:
        """The time of day, from 0 to 23,999: 0 is dawn, 6000 noon and 12000 dusk."""
        return int(self._world["time"]) % DAY

    @property
    def biome(self) -> str:
        """The name of the biome that the player is in."""
        key, index = _locate(*self.pos)
        return BIOMES[self._world["chunks"][self._store.slots[key]]["biomes"][index & 255]]

    @property
    def removed(self) -> tuple[Cell, str] | None:
        """The cell and name of the block that this player dug or scooped up on the latest tick, or None."""
        return self._event("removed")

    @property
    def placed(self) -> tuple[Cell, str] | None:
        """The cell and name of the block that this player placed on the latest tick, or None."""
        return self._event("placed")

    def _event(self, field: str) -> tuple[Cell, str] | None:
        x, y, z, state = self._person[field].tolist()
        return ((x, y, z), NAMES[state]) if state else None

    @property
    def last_kill(self) -> Kill | None:
        """This player's latest kill by blow or arrow, however long ago, or None."""
        return Kill.from_row(self._person["last_kill"].tolist())

    @property
    def last_dig(self) -> BlockChange | None:
        """The latest block that this player dug, however long ago, or None."""
        return BlockChange.from_row(self._person["last_dig"].tolist())

    @property
    def last_place(self) -> BlockChange | None:
        """The latest block that this player placed, however long ago, or None."""
        return BlockChange.from_row(self._person["last_place"].tolist())

    @property
    def last_use(self) -> UseEvent | None:
        """This player's latest use that had an effect on a block or a mob, or None."""
        return UseEvent.from_row(self._person["last_use"].tolist())

    @property
    def kills(self) -> dict[str, int]:
        """How many of each kind have died of this player's blows and arrows."""
        return {kind: n for kind, n in zip(ENTITIES, self._person["kills"].tolist(), strict=False) if n}

    @property
    def uses(self) -> int:
        """How many of this player's uses have had an effect on a block or a mob."""
        return int(self._person["last_use"][0])

    @property
    def declared(self) -> bool:
        """Whether this player declared, on the latest tick, that its task is impossible."""
        return bool(self._person["declared"])

    @property
    def limits_met(self) -> list[str]:
        """What the world has at some time had no room for."""
        met = int(self._world["limits"])
        return [name for bit, name in enumerate(LIMITS) if met >> bit & 1]

    @property
    def entities(self) -> list[Entity]:
        """Every entity but the players."""
        found = []
        for body in self._world["bodies"][self._world["players"] : self._world["bodies_used"]]:
            kind = ENTITIES[body["kind"]]
            amount = int(body["stack"]["n"])
            item = ITEMS[body["stack"]["item"]] if amount else None
            found.append(Entity(kind, int(body["id"]), _pos(body), float(body["health"]), item, amount))
        return found

    def state_at(self, x: float, y: float, z: float) -> int:
        """The number of the block state at a place. Unlike a name, it tells an open door from a shut one."""
        key, index = _locate(x, y, z)
        return int(self._store.chunk(key)[index]) if 0 <= y < HEIGHT else 0

    def block_at(self, x: float, y: float, z: float) -> str:
        """The name of the block at a place, such as `oak_log` or `air`.

        Any place will do, but one over 44 blocks from every player is slow, since its chunk may have to be made.
        """
        return NAMES[self.state_at(x, y, z)]

    def light_at(self, x: float, y: float, z: float) -> tuple[int, int]:
        """Sky light and block light, each from 0 to 15, at a place within 44 blocks of a player."""
        key, index = _locate(x, y, z)
        if key not in self._store.slots or not 0 <= y < HEIGHT:
            raise HewerError(f"light is known only near a player and from y = 0 to {HEIGHT - 1}, not at {(x, y, z)}")
        return divmod(int(self._store.pool[1, self._store.slots[key], index]), 16)

    def built_at(self, x: float, y: float, z: float) -> str | None:
        """The block that a generated structure put in a cell, if one did."""
        key, index = _locate(x, y, z)
        state = self._store.pristine(key)[index]
        return NAMES[state] if state and state != self._store.pristine(key, built=False)[index] else None

    def holds_building(self, chunk_x: int, chunk_z: int) -> bool:
        """Whether a chunk was generated with a structure in it."""
        key = chunk_x, chunk_z
        return bool((self._store.pristine(key) != self._store.pristine(key, built=False)).any())

    def contents_at(self, x: int, y: int, z: int) -> dict[str, int]:
        """How many of each item the chest or furnace in a cell holds. It is empty if there is neither."""
        for box in self._world["containers"][: self._world["containers_used"]]:
            if box["kind"] and (box["x"], box["y"], box["z"]) == (x, y, z):
                return _totals(box["slots"])
        return {}
