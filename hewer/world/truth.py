"""The world as it really is, for judges and tests. Agents never see this."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hewer.core.blocks import NAMES
from hewer.core.errors import HewerError
from hewer.core.events import BlockChange, Kill, UseEvent
from hewer.core.geometry import Cell, Vec
from hewer.core.items import ARMOUR
from hewer.core.observation import inventory_of
from hewer.core.rules import BIOMES, BORDER, DAY, ENTITIES, EYE, HEIGHT, ITEMS
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.events import Event as Event
from hewer.world.events import decode
from hewer.world.state import CAUSES, CHEST, LIMITS, PLAYER, ZOMBIE

MAX_CELLS = 2**22
MAX_SIDE = 512
"""How large a box may be, in all and along one side, for `blocks_in` and `light_in`."""
_FARTHEST = 2 * BORDER
_ENTITY_FIELDS = ["x", "y", "z", "health", "kind", "id", "stack"]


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


def _entity(row: tuple[Any, ...]) -> Entity:
    x, y, z, health, kind, id_, (item, amount, _) = row
    return Entity(ENTITIES[kind], id_, (x, y, z), health, ITEMS[item] if amount else None, amount)


def _totals(slots: np.ndarray) -> dict[str, int]:
    return inventory_of(slots["item"].tolist(), slots["n"].tolist())


def _locate(x: float, y: float, z: float) -> tuple[tuple[int, int], int]:
    if not (abs(x) <= _FARTHEST and abs(y) <= _FARTHEST and abs(z) <= _FARTHEST):
        raise HewerError(f"a place is three numbers within {_FARTHEST:,} of 0, not {(x, y, z)}")
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    return (i >> 4, k >> 4), j << 8 | (k & 15) << 4 | i & 15


def _box(a: Sequence[float], b: Sequence[float]) -> tuple[list[int], list[int]]:
    """The least cell of a box, and the length of each side."""
    _locate(*a)
    _locate(*b)
    low = [math.floor(min(pair)) for pair in zip(a, b, strict=True)]
    sides = [math.floor(max(i, j)) - first + 1 for i, j, first in zip(a, b, low, strict=True)]
    if math.prod(sides) > MAX_CELLS or max(sides) > MAX_SIDE:
        raise HewerError(f"a box may have {MAX_CELLS:,} cells and {MAX_SIDE} to a side, and this one is {sides}")
    return low, sides


def _parts(low: list[int], sides: list[int]) -> Iterator[tuple[tuple[int, int], Any, Any]]:
    """For each chunk that a box meets: its key, then the part that they share, as indexes of the box and the chunk."""
    x, y, z = low
    bottom = max(y, 0)
    top = min(y + sides[1], HEIGHT)
    if bottom >= top:
        return
    for cx in range(x >> 4, (x + sides[0] + 15) >> 4):
        for cz in range(z >> 4, (z + sides[2] + 15) >> 4):
            x0, x1 = max(x, 16 * cx), min(x + sides[0], 16 * cx + 16)
            z0, z1 = max(z, 16 * cz), min(z + sides[2], 16 * cz + 16)
            of_box = np.s_[x0 - x : x1 - x, bottom - y : top - y, z0 - z : z1 - z]
            yield (cx, cz), of_box, np.s_[x0 - 16 * cx : x1 - 16 * cx, bottom:top, z0 - 16 * cz : z1 - 16 * cz]


def _by_xyz(chunk: np.ndarray) -> np.ndarray:
    return chunk.reshape(HEIGHT, 16, 16).transpose(2, 0, 1)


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
    def player(self) -> int:
        """Which player this is, counted from 0 as events count them. Its entity's id is one more."""
        return self._player

    @property
    def players(self) -> list["Truth"]:
        """The same view of each player in the world, this one too."""
        return [Truth(self._store, player) for player in range(self._world["players"])]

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
    def in_water(self) -> bool:
        """Whether the player's feet are in a cell of water."""
        return self.block_at(*self.pos) == "water"

    @property
    def submerged(self) -> bool:
        """Whether the cell at the height of a standing player's eyes is water."""
        x, y, z = self.pos
        return self.block_at(x, y + EYE, z) == "water"

    @property
    def fallen(self) -> float:
        """How many blocks the player has dropped since it last stood, swam or climbed."""
        return float(self._body["fallen"])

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
    def slots_key(self) -> bytes:
        """Stays equal for as long as the player's items stay as they are. It is much quicker than `inventory`."""
        return self._person["slots"].tobytes()

    @property
    def is_eventful(self) -> bool:
        """Whether there are any `events` or `changed` cells."""
        return bool(self._world["events_used"] or self._world["changes_made"])

    @property
    def worn(self) -> list[str]:
        """The armour that the player wears, from the head down, and a shield in its off hand."""
        return [ITEMS[item] for item in self._person["slots"]["item"][ARMOUR:].tolist() if item]

    @property
    def held(self) -> str:
        """The item in the player's hand, or `air`."""
        return ITEMS[self._person["slots"]["item"][self._person["held"]]]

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
    def events(self) -> list[Event]:
        """All that happened on the latest tick, to any player or none. It is empty after a reset or a restore."""
        used = self._world["events_used"]
        return [decode(row) for row in self._world["events"][:used].tolist()] if used else []

    @property
    def changed(self) -> list[Cell]:
        """The cells whose block changed on the latest tick, from any cause. Growth and flow have no event."""
        made = self._world["changes_made"]
        return list(dict.fromkeys(map(tuple, self._world["changes"][:made, :3].tolist()))) if made else []

    @property
    def removed(self) -> tuple[Cell, str] | None:
        """The cell and name of the block that this player dug or scooped up on the latest tick, or None."""
        for event in self.events:
            scooped = event.kind == "used" and event.using == "bucket" and event.name in ("water", "lava")
            if event.player == self._player and event.cell and (event.kind == "mined" or scooped):
                return event.cell, event.name
        return None

    @property
    def placed(self) -> tuple[Cell, str] | None:
        """The cell and name of the block that this player placed on the latest tick, or None."""
        for event in self.events:
            if event.player == self._player and event.cell and event.kind == "placed":
                return event.cell, event.name
        return None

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
        bodies = self._world["bodies"][self._world["players"] : self._world["bodies_used"]]
        return [_entity(row) for row in bodies[_ENTITY_FIELDS].tolist()]

    def entity(self, id: int) -> Entity | None:
        """The entity or player with an id, or None if it is dead or gone."""
        bodies = self._world["bodies"][: self._world["bodies_used"]]
        for n in np.flatnonzero(bodies["id"] == id).tolist():
            body = bodies[n]
            if body["health"] > 0 or PLAYER < body["kind"] < ZOMBIE:
                return _entity(body[_ENTITY_FIELDS].item())
        return None

    @property
    def chests(self) -> dict[Cell, dict[str, int]]:
        """The contents of each chest that holds anything, however far away it is."""
        boxes = self._world["containers"][: self._world["containers_used"]]
        filled = boxes[(boxes["kind"] == CHEST) & boxes["slots"]["n"].any(axis=1)]
        return dict(zip(filled[["x", "y", "z"]].tolist(), map(_totals, filled["slots"]), strict=True))

    def blocks_in(self, a: Sequence[float], b: Sequence[float]) -> np.ndarray:
        """The block states in the box with two opposite corners, indexed [x, y, z] from its least corner.

        Above and below the world there is air. As with `block_at`, land that is far from every player is slow.

        Raises:
            HewerError: If the box has over `MAX_CELLS` cells, or a side over `MAX_SIDE`.
        """
        low, sides = _box(a, b)
        states = np.zeros(sides, np.uint8)
        for key, of_box, of_chunk in _parts(low, sides):
            states[of_box] = _by_xyz(self._store.chunk(key))[of_chunk]
        return states

    def light_in(self, a: Sequence[float], b: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
        """Sky light and block light in a box, laid out as by `blocks_in`. Both are -1 where `light_at` is unknown."""
        low, sides = _box(a, b)
        sky = np.full(sides, -1, np.int8)
        glow = sky.copy()
        slots = self._store.slots
        for key, of_box, of_chunk in _parts(low, sides):
            if key in slots:
                sky[of_box], glow[of_box] = np.divmod(_by_xyz(self._store.pool[1, slots[key]])[of_chunk], 16)
        return sky, glow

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
