"""A world's pool of chunks, and the edits of those that have left it."""

from typing import Any, NamedTuple

import numpy as np

from hewer.world.chunks.grid import bucket_of
from hewer.world.chunks.window import follow, index_chunks
from hewer.world.state import CHUNK, STRAYED, WINDOW
from hewer.world.terrain.generate import generate

NO_BOXES = np.zeros((0, 7), np.int64)
NO_PAPERS = NO_BOXES, np.zeros((0, 5), np.int64), np.zeros(0, np.int64)
_SQUARE = [(dx, dz) for dz in range(-(WINDOW // 2), WINDOW // 2 + 1) for dx in range(-(WINDOW // 2), WINDOW // 2 + 1)]

Key = tuple[int, int]


class Edits(NamedTuple):
    """How a chunk differs from what the seed makes."""

    cells: np.ndarray
    """index << 8 | state, for each changed cell."""
    culled: int


class ChunkStore:
    """One world's blocks."""

    def __init__(self, worlds: np.ndarray, index: int, pool: np.ndarray) -> None:
        self._worlds = worlds
        self._index = index
        self.pool = pool
        """The cells of each slot, then their light."""
        self.boxes = NO_BOXES
        self.edits: dict[Key, Edits] = {}
        self._listed: tuple[int, dict[Key, int]] = -1, {}
        self._take_views()

    def _take_views(self) -> None:
        self.record = self._worlds[self._index]
        self._chunks = self._worlds["chunks"][self._index]
        self._pagings = self._worlds["pagings"][self._index :]

    @property
    def slots(self) -> dict[Key, int]:
        """Where each loaded chunk is in the pool."""
        if self._listed[0] != (pagings := self._pagings.item(0)):
            chunks = self._chunks[: self.pool.shape[1]][["loaded", "x", "z"]].tolist()
            self._listed = pagings, {(x, z): slot for slot, (loaded, x, z) in enumerate(chunks) if loaded}
        return self._listed[1]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy's views are views no longer, and its record still holds the address of the original's pool."""
        self.__dict__.update(state)
        self._take_views()
        self.attach()

    def attach(self) -> None:
        """Take up the chunks that the world's record lists, after it has been cleared or restored."""
        self.record["pool"] = self.pool.ctypes.data
        self.record["pool_size"] = self.pool[0].size
        self.record["boxed"] = self.record["scene"] or len(self.boxes) > 0
        self.record["stirred"] = True
        self._listed = (-1, {})
        for key in self.edits:
            self._mark(key)
        index_chunks(self._worlds, self._index)

    def pristine(self, key: Key, built: bool = True) -> np.ndarray:
        """A chunk as the seed and the boxes make it."""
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
        report = np.array([STRAYED])
        if not follow(self._worlds, self._index, report, NO_PAPERS, False):
            return
        centres = self.record["people"][: self.record["players"]][["centre_x", "centre_z"]].tolist()
        wanted = {(cx + dx, cz + dz) for cx, cz in centres for dx, dz in _SQUARE}
        for key in self.slots.keys() - wanted:
            self._shelve(key)
        ledger = []
        parts = [NO_PAPERS[2]]
        end = 0
        for key in wanted:
            if edits := self.edits.pop(key, None):
                ledger.append((*key, edits.culled, end, end := end + len(edits.cells)))
                parts.append(edits.cells)
        papers = self.boxes, np.array(ledger, np.int64).reshape(-1, 5), np.concatenate(parts)
        follow(self._worlds, self._index, report, papers, True)

    def _shelve(self, key: Key) -> None:
        info = self._chunks[self.slots[key]]
        now = self.pool[0, self.slots[key]]
        if info["edited"] or info["culled"]:
            changed = np.flatnonzero(now != self.pristine(key))
            self.edits[key] = Edits((changed << 8 | now[changed]).astype(np.int32), int(info["culled"]))
            self._mark(key)

    def _mark(self, key: Key) -> None:
        self.record["shelved"][bucket_of.py_func(*key)] = True  # type: ignore[attr-defined]
