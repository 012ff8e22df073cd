"""A world that is never stepped, but written from what a real game reports. Sensors and judges read it as any other.

It is an empty scene in which every block is an edit, so paging, light and snapshots work as they always do.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hewer._jit.compiler import entry
from hewer.core.geometry import Cell, Vec
from hewer.core.rules import ENTITY, HEIGHT, SIZES
from hewer.world import state
from hewer.world.chunks.chunk_store import NO_BOXES, Edits, Key
from hewer.world.chunks.grid import cells, index_of
from hewer.world.mechanics.light import relight
from hewer.world.setup import Setup
from hewer.world.state import WorldArray
from hewer.world.worlds import Worlds

Stack = tuple[int, int, int]
"""An item's number, how many, and its wear."""


class Other(NamedTuple):
    """An entity besides the player."""

    kind: str
    id: int
    pos: Vec
    yaw: float = 0.0
    health: float = 20.0
    item: int = 0
    amount: int = 0
    charging: bool = False


@entry
def _put(worlds: WorldArray, x: int, y: int, z: int, block: int) -> None:
    w = worlds[0]
    index = index_of(w, x, y, z)
    if index >= 0 and cells(w)[index] != block:
        cells(w)[index] = block
        chunk = w.chunks[index >> 15]
        chunk.edited, chunk.top = True, max(chunk.top, y + 1)
        relight(w, index)


class Mirror:
    def __init__(self) -> None:
        self.worlds = Worlds()
        self.land, self.record = self.worlds.lands[0], self.worlds.data[0]
        self.body, self.person = self.record["bodies"][0], self.record["people"][0]
        self.clear()
        _put.prepare()  # type: ignore[attr-defined]

    def clear(self) -> None:
        self.worlds.reset(0, 0, Setup(scene=NO_BOXES, pos=(0.5, 64, 0.5)), animals=False)
        self._stale = False

    def set_chunk(self, key: Key, blocks: np.ndarray | None) -> None:
        """`blocks` is laid out as a chunk's cells are. None forgets the chunk."""
        land = self.land
        if key in land.slots:
            self.record["chunks"][land.slots.pop(key)]["loaded"], self._stale = False, True
        land.edits.pop(key, None)
        if blocks is not None:
            filled = np.flatnonzero(blocks)
            land.edits[key] = Edits((filled << 8 | blocks[filled]).astype(np.int32), 0)

    def set_blocks(self, changes: Iterable[tuple[Cell, int]]) -> None:
        land = self.land
        for (x, y, z), block in changes:
            if (key := (x >> 4, z >> 4)) in land.slots:
                _put(self.worlds.data, x, y, z, block)
            elif key in land.edits and 0 <= y < HEIGHT:
                chunk = land.chunk(key)
                chunk[y << 8 | (z & 15) << 4 | x & 15] = block
                self.set_chunk(key, chunk)

    def move(self, pos: Sequence[float], yaw: float, pitch: float) -> None:
        """Also brings in any chunks that have been set, or that the player has come near."""
        before = self.body["x"] // 4, self.body["z"] // 4
        self.body["x"], self.body["y"], self.body["z"] = pos
        self.body["yaw"], self.body["pitch"] = (yaw + 180) % 360 - 180, min(max(pitch, -90), 90)
        if self._stale or before != (pos[0] // 4, pos[2] // 4):
            self.land.follow_players()
            self.record["timers_used"], self._stale = 0, False  # nothing flows or grows here

    def set_biome(self, biome: int) -> None:
        key = int(self.body["x"] // 16), int(self.body["z"] // 16)
        self.record["chunks"][self.land.slots[key]]["biomes"] = biome

    def set_slots(self, stacks: Sequence[Stack]) -> None:
        self.person["slots"] = list(stacks) + [(0, 0, 0)] * (len(self.person["slots"]) - len(stacks))

    def set_container(self, kind: str | None, stacks: Sequence[Stack] = (), burn: int = 0, cooked: int = 0) -> None:
        self.person["container"] = self.record["containers_used"] = bool(kind)
        box: Any = self.record["containers"][0]
        box["kind"], box["burn"], box["cooked"] = state.CHEST if kind == "chest" else state.FURNACE, burn, cooked
        box["slots"] = [*stacks, *[(0, 0, 0)] * len(box["slots"])][: len(box["slots"])]

    def forget_events(self) -> None:
        """For a new episode in the same world."""
        for field in ("last_kill", "kills", "last_dig", "last_place", "last_use"):
            self.person[field] = 0

    def note_kill(self, kind: str, id_: int) -> None:
        self.person["kills"][ENTITY[kind]] += 1
        self.person["last_kill"] = self.person["last_kill"][0] + 1, ENTITY[kind], id_

    def note_dig(self, cell: Sequence[int], block: int) -> None:
        self.person["removed"] = *cell, block
        self.person["last_dig"] = self.person["last_dig"][0] + 1, block, *cell

    def note_placing(self, cell: Sequence[int], block: int) -> None:
        self.person["placed"] = *cell, block
        self.person["last_place"] = self.person["last_place"][0] + 1, block, *cell

    def note_use(self, target: int, item: int) -> None:
        """`target` is numbered as in the `ids` image."""
        self.person["last_use"] = self.person["last_use"][0] + 1, target, item

    def set_others(self, others: Sequence[Other]) -> None:
        bodies = self.record["bodies"][1 : len(others) + 1]
        for body, other in zip(bodies, others, strict=False):
            body["kind"], body["id"], body["health"] = ENTITY[other.kind], other.id, other.health
            body["x"], body["y"], body["z"] = other.pos
            body["yaw"], body["charging"] = (other.yaw + 180) % 360 - 180, other.charging
            body["width"], body["height"] = SIZES[other.kind]
            body["stack"] = other.item, other.amount, 0
        self.record["bodies_used"] = 1 + len(bodies)
