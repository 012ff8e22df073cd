"""A world that is never stepped, but written from what a real game reports. Sensors and judges read it as any other.

It is an empty scene in which every block is an edit, so paging, light and snapshots work as they always do.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hewer._jit.compiler import entry
from hewer.core.blocks import DOOR, DOOR_TOP, FIRST_ENTITY, VARIANT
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
    """What a backend writes the real game into. `body` and `person` are the player's records, as in `state`."""

    def __init__(self) -> None:
        self.worlds = Worlds()
        self.land = self.worlds.lands[0]
        self.record = self.worlds.data[0]
        self.body = self.record["bodies"][0]
        self.person = self.record["people"][0]
        self.clear()
        _put.prepare()  # type: ignore[attr-defined]

    def clear(self) -> None:
        """Forget the whole world."""
        self.worlds.reset(0, 0, Setup(scene=NO_BOXES, pos=(0.5, 64, 0.5)), animals=False)
        self._stale = False

    def set_chunk(self, key: Key, blocks: np.ndarray | None) -> None:
        """`blocks` is laid out as a chunk's cells are. None forgets the chunk."""
        store = self.land
        if key in store.slots:
            self.record["chunks"][store.slots.pop(key)]["loaded"] = False
            self._stale = True
        store.edits.pop(key, None)
        if blocks is not None:
            filled = np.flatnonzero(blocks)
            store.edits[key] = Edits((filled << 8 | blocks[filled]).astype(np.int32), 0)

    def set_blocks(self, changes: Iterable[tuple[Cell, int]]) -> None:
        """Give cells their block states. A cell in a chunk that was never set is ignored, unless it is near."""
        store = self.land
        for (x, y, z), block in changes:
            if (made := self.record["changes_made"]) < state.MAX_CHANGES:
                self.record["changes"][made, :3] = x, y, z
                self.record["changes_made"] += 1
            if (key := (x >> 4, z >> 4)) in store.slots:
                _put(self.worlds.data, x, y, z, block)
            elif key in store.edits and 0 <= y < HEIGHT:
                chunk = store.chunk(key)
                chunk[y << 8 | (z & 15) << 4 | x & 15] = block
                self.set_chunk(key, chunk)

    def move(self, pos: Sequence[float], yaw: float, pitch: float) -> None:
        """Also brings in any chunks that have been set, or that the player has come near."""
        before = self.body["x"] // 4, self.body["z"] // 4
        self.body["x"], self.body["y"], self.body["z"] = pos
        self.body["yaw"] = (yaw + 180) % 360 - 180
        self.body["pitch"] = min(max(pitch, -90), 90)
        if self._stale or before != (pos[0] // 4, pos[2] // 4):
            self.land.follow_players()
            self.record["timers_used"], self._stale = 0, False  # nothing flows or grows here

    def set_biome(self, biome: int) -> None:
        """Set the biome of the chunk that the player is in, as an index of `rules.BIOMES`."""
        key = int(self.body["x"] // 16), int(self.body["z"] // 16)
        self.record["chunks"][self.land.slots[key]]["biomes"] = biome

    def set_slots(self, stacks: Sequence[Stack]) -> None:
        """Set the player's slots, from the first of the hotbar on. The rest are emptied."""
        self.person["slots"] = list(stacks) + [(0, 0, 0)] * (len(self.person["slots"]) - len(stacks))

    def set_container(self, kind: str | None, stacks: Sequence[Stack] = (), burn: int = 0, cooked: int = 0) -> None:
        """Set the `chest` or `furnace` that the player is using, or None."""
        self.person["container"] = self.record["containers_used"] = bool(kind)
        box: Any = self.record["containers"][0]
        box["kind"] = state.CHEST if kind == "chest" else state.FURNACE
        box["burn"] = burn
        box["cooked"] = cooked
        box["slots"] = [*stacks, *[(0, 0, 0)] * len(box["slots"])][: len(box["slots"])]

    def begin_tick(self) -> None:
        """Forget the events and changes of the tick before. The env calls this before `advance`."""
        self.record["events_used"] = self.record["changes_made"] = 0

    def forget_events(self) -> None:
        """For a new episode in the same world."""
        self.begin_tick()
        for field in ("last_kill", "kills", "last_dig", "last_place", "last_use"):
            self.person[field] = 0

    def _note(
        self, kind: int, subject: int, n: float = 1, using: int = -1, cell: Sequence[int] | None = None, id_: int = 0
    ) -> None:
        used = self.record["events_used"]
        if used == state.MAX_EVENTS:
            self.record["limits"] |= state.NO_EVENT
            return
        nowhere = (0, state.NO_CELL, 0)
        self.record["events"][used] = (n, kind, 0, subject, using, 0, id_, *(cell or nowhere), *nowhere)
        self.record["events_used"] += 1

    @property
    def _in_hand(self) -> int:
        return int(self.person["slots"][self.person["held"]]["item"])

    def note_kill(self, kind: str, id_: int) -> None:
        """The player has killed an entity of this kind and id."""
        self._note(state.KILLED, FIRST_ENTITY + ENTITY[kind], using=self._in_hand, id_=id_)
        self.person["kills"][ENTITY[kind]] += 1
        self.person["last_kill"] = self.person["last_kill"][0] + 1, ENTITY[kind], id_

    def note_dig(self, cell: Sequence[int], block: int) -> None:
        """The player has dug this block state out of a cell."""
        x, y, z = cell
        # An event is at a door's bottom, whichever half was dug, so that it undoes the event that placed the door.
        level = y - 1 if DOOR[block] and VARIANT[block] & DOOR_TOP else y
        self._note(state.MINED, block, using=self._in_hand, cell=(x, level, z))
        self.person["last_dig"] = self.person["last_dig"][0] + 1, block, *cell

    def note_placing(self, cell: Sequence[int], block: int) -> None:
        """The player has put this block state into a cell."""
        self._note(state.PLACED, block, cell=cell)
        self.person["last_place"] = self.person["last_place"][0] + 1, block, *cell

    def note_use(self, target: int, item: int, cell: Sequence[int] | None = None, id_: int = 0) -> None:
        """`target` is numbered as in the `ids` image. A block has a `cell`, and a mob an id."""
        self._note(state.USED, target, using=item, cell=cell, id_=id_)
        self.person["last_use"] = self.person["last_use"][0] + 1, target, item

    def note_damage(self, amount: float) -> None:
        """The player has lost health, to a cause that the game does not give. The env calls this."""
        self._note(state.HURT, 0, amount)
        self.person["damage_taken"] += amount

    def set_others(self, others: Sequence[Other]) -> None:
        """Replace every entity but the player."""
        bodies = self.record["bodies"][1 : len(others) + 1]
        for body, other in zip(bodies, others, strict=False):
            body["kind"] = ENTITY[other.kind]
            body["id"] = other.id
            body["health"] = other.health
            body["x"], body["y"], body["z"] = other.pos
            body["yaw"] = (other.yaw + 180) % 360 - 180
            body["charging"] = other.charging
            body["width"], body["height"] = SIZES[other.kind]
            body["stack"] = other.item, other.amount, 0
        self.record["bodies_used"] = 1 + len(bodies)
