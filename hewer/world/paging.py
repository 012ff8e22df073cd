"""Keeps the chunks around each player in a world's pool, and the edits of those that have left it."""

from typing import Any, NamedTuple

import numpy as np

from hewer.core.blocks import FLUID, SIDES
from hewer.core.jit import Ints, entry
from hewer.world.entities import sweep_dead
from hewer.world.fluids import flow_delay
from hewer.world.grid import bucket_of, cells, slot_of
from hewer.world.growth import CROP, SAPLING, await_growth
from hewer.world.light import light_chunk
from hewer.world.spawning import spawn_herd
from hewer.world.state import CHUNK, VIEW, WINDOW, WorldArray
from hewer.world.terrain.generate import generate
from hewer.world.timers import schedule

SLACK = WINDOW // 2 * 16 - VIEW
"""How far a player may stray from the middle chunk of its window before the window follows."""
NO_BOXES = np.zeros((0, 7), np.int64)
_GROWS = CROP | SAPLING
_NO_EDITS = np.zeros(0, np.int64)
_SQUARE = [(dx, dz) for dz in range(-(WINDOW // 2), WINDOW // 2 + 1) for dx in range(-(WINDOW // 2), WINDOW // 2 + 1)]

Key = tuple[int, int]


class Edits(NamedTuple):
    """How a chunk differs from what the seed makes."""

    cells: np.ndarray
    """index << 8 | state, for each changed cell."""
    culled: int


@entry
def index_chunks(worlds: WorldArray, i: int) -> None:
    """Rebuild the directory and the links between chunks, and forget the herds and timers of those that have gone."""
    w = worlds[i]
    for bucket in range(1024):
        w.directory[bucket] = 0
    for slot in range(w.pool_size >> 15):
        if w.chunks[slot].loaded:
            bucket = bucket_of(w.chunks[slot].x, w.chunks[slot].z)
            while w.directory[bucket] != 0:
                bucket = (bucket + 1) & 1023
            w.directory[bucket] = slot + 1
    for slot in range(w.pool_size >> 15):
        chunk = w.chunks[slot]
        for side in range(4):
            chunk.sides[side] = slot_of(w, chunk.x + SIDES[side][0], chunk.z + SIDES[side][1])
    for n in range(w.players, w.bodies_used):
        if w.bodies[n].herd and slot_of(w, w.bodies[n].home_x, w.bodies[n].home_z) < 0:
            w.bodies[n].kind = 0
    sweep_dead(w)
    waiting, w.timers_used = w.timers_used, 0
    for n in range(waiting):
        timer = w.timers[n]
        if slot_of(w, timer.x >> 4, timer.z >> 4) >= 0:
            schedule(w, timer.x, timer.y, timer.z, timer.due - w.tick)


@entry
def _wake(worlds: WorldArray, i: int, slot: int, cx: int, cz: int, edits: Ints, culled: int) -> None:
    """Bring a freshly generated chunk to life: its edits, its light, whatever was growing or flowing, and its herd."""
    w = worlds[i]
    chunk = w.chunks[slot]
    chunk.x, chunk.z, chunk.culled, chunk.loaded, chunk.edited = cx, cz, culled, True, len(edits) > 0
    bucket, w.stirred[slot] = bucket_of(cx, cz), True
    while w.directory[bucket] != 0:
        bucket = (bucket + 1) & 1023
    w.directory[bucket] = slot + 1
    for side in range(4):
        chunk.sides[side] = slot_of(w, cx + SIDES[side][0], cz + SIDES[side][1])
        if chunk.sides[side] >= 0:
            w.chunks[chunk.sides[side]].sides[side ^ 1] = slot
    for edit in edits:
        cells(w)[slot << 15 | edit >> 8] = edit & 255
    light_chunk(w, slot)
    for edit in edits:
        x, y, z, state = cx * 16 + (edit >> 8 & 15), edit >> 16, cz * 16 + (edit >> 12 & 15), edit & 255
        if not (w.scene and _GROWS[state]):
            await_growth(w, x, y, z, state)
        if FLUID[state]:
            schedule(w, x, y, z, flow_delay(state))
    # Only a scene has crops and saplings that nobody planted.
    for at in range(chunk.top << 8 if w.scene else 0):
        plant = cells(w)[slot << 15 | at]
        if _GROWS[plant]:
            await_growth(w, cx * 16 + (at & 15), at >> 8, cz * 16 + (at >> 4 & 15), plant)
    spawn_herd(w, slot)


class Land:
    """One world's blocks."""

    def __init__(self, worlds: np.ndarray, index: int, players: int) -> None:
        self._worlds, self._index = worlds, index
        self.pool = np.zeros((2, WINDOW * WINDOW * players, CHUNK), np.uint8)
        """The cells of each slot, then their light."""
        self.boxes = NO_BOXES
        self.edits: dict[Key, Edits] = {}
        self.slots: dict[Key, int] = {}
        self._take_views()

    def _take_views(self) -> None:
        self.record = self._worlds[self._index]
        self._chunks = self._worlds["chunks"][self._index]
        self._biomes = self._chunks["biomes"]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy's views are views no longer, and its record still holds the address of the original's pool."""
        self.__dict__.update(state)
        self._take_views()
        self.attach()

    def attach(self) -> None:
        """Take up the chunks that the world's record lists, after it has been cleared or restored."""
        self.record["pool"], self.record["pool_size"] = self.pool.ctypes.data, self.pool[0].size
        self.record["stirred"] = True
        loaded = np.flatnonzero(self._chunks["loaded"]).tolist()
        self.slots = {(int(self._chunks["x"][slot]), int(self._chunks["z"][slot])): slot for slot in loaded}
        index_chunks(self._worlds, self._index)

    def pristine(self, key: Key, built: bool = True) -> np.ndarray:
        """A chunk as the seed makes it."""
        chunk = np.empty(CHUNK, np.uint8)
        generate(self._worlds, self._index, chunk, np.empty(256, np.uint8), *key, self.boxes, built)
        return chunk

    def chunk(self, key: Key) -> np.ndarray:
        """A chunk as it is now, loaded or not."""
        if key in self.slots:
            return self.pool[0, self.slots[key]]
        chunk = self.pristine(key)
        if key in self.edits:
            changed = self.edits[key].cells
            chunk[changed >> 8] = changed & 255
        return chunk

    def follow_players(self) -> None:
        wanted: dict[Key, None] = {}
        for p in range(self.record["players"]):
            person, body = self.record["people"][p], self.record["bodies"][p]
            for axis in "xz":
                if abs(body[axis] - int(person[f"centre_{axis}"]) * 16 - 8) >= 8 + SLACK:
                    person[f"centre_{axis}"] = body[axis] // 16
            cx, cz = int(person["centre_x"]), int(person["centre_z"])
            wanted |= {(cx + dx, cz + dz): None for dx, dz in _SQUARE}
        for key in self.slots.keys() - wanted.keys():
            self._evict(key)
        index_chunks(self._worlds, self._index)
        free = sorted(set(range(self.pool.shape[1])) - set(self.slots.values()), reverse=True)
        for key in wanted:
            if key not in self.slots:
                self.slots[key] = slot = free.pop()
                edits = self.edits.pop(key, None)
                generate(self._worlds, self._index, self.pool[0, slot], self._biomes[slot], *key, self.boxes, True)
                changed, culled = (edits.cells.astype(np.int64), edits.culled) if edits else (_NO_EDITS, 0)
                _wake(self._worlds, self._index, slot, *key, changed, culled)

    def _evict(self, key: Key) -> None:
        slot = self.slots.pop(key)
        info, now = self._chunks[slot], self.pool[0, slot]
        info["loaded"] = False
        if info["edited"] or info["culled"]:
            changed = np.flatnonzero(now != self.pristine(key))
            self.edits[key] = Edits((changed << 8 | now[changed]).astype(np.int32), int(info["culled"]))
