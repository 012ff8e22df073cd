"""All that the observations of an episode have shown so far: blocks, entities, containers and biomes."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from hewer.core.blocks import AIR, NAMES, UNKNOWN, any_of
from hewer.core.geometry import Cell
from hewer.core.observation import ENTITY_FIELDS, ENTITY_RANGE, MAX_ENTITIES
from hewer.core.percept import Percept, VisibleEntity
from hewer.core.rules import REACH
from hewer.text.block_memory import BlockMemory, nearest_in, overlap, view_of

MAX_REMEMBERED_ENTITIES = 64
MAX_CONTAINERS = 256
_PASSING = ("arrow", "falling_block")
"""Kinds of entity that are not worth remembering."""
_PICKED_UP_WITHIN = 2.0


class Sighting(NamedTuple):
    """An entity as it was last seen."""

    entity: VisibleEntity
    tick: int


class Contents(NamedTuple):
    """What a chest or a furnace held when it was last seen open."""

    kind: str
    slots: list[tuple[str, int]]
    tick: int

    @property
    def items(self) -> dict[str, int]:
        totals: Counter[str] = Counter()
        for item, n in self.slots:
            totals[item] += n
        return dict(+totals)


def _entity_ids(now: Percept) -> set[float]:
    return set(now.obs["entities"][1 :: len(ENTITY_FIELDS)].tolist()) if "entities" in now.obs else set()


def nearest_in_view(now: Percept, wanted: np.ndarray, n: int) -> list[Cell]:
    """The n nearest cells in one observation that hold a wanted state, given as a truth table over states."""
    corner, states = view_of(now)
    return nearest_in(corner, wanted[states], now.cell, n)


class Memory:
    """Give it every tick's percept, during options too. It never holds what no observation has shown."""

    now: Percept
    """The latest percept."""

    def __init__(self) -> None:
        self.blocks = BlockMemory()
        self.biomes: dict[str, Cell] = {}
        """Where the player last stood in each biome."""
        self.open_at: Cell | None = None
        """The cell of the container in use, if there is one and the observations have told which."""
        self._before: Percept | None = None
        self._view: tuple[Cell, bytes] | None = None
        self._ids: set[float] = set()
        self._out_of_view: dict[int, Sighting] = {}
        self._containers: dict[Cell, Contents] = {}

    def observe(self, now: Percept) -> None:
        """Take in one tick. Giving the same percept again changes nothing."""
        before = self._before
        if now is before:
            return
        self.now = now
        self._before = now
        self.biomes[now.biome] = now.cell
        self._note_blocks(now, before or now)
        self._note_entities(now, before or now)
        self._note_container(now, before)

    def _note_blocks(self, now: Percept, before: Percept) -> None:
        # The player knows what it has dug and placed, even where no block shows.
        if (dug := now.last_dig) and dug != before.last_dig:
            self.blocks.write(dug.cell, np.full((1, 1, 1), AIR))
            self._containers.pop(dug.cell, None)
        if (placed := now.last_place) and placed != before.last_place:
            self.blocks.write(placed.cell, np.full((1, 1, 1), placed.state))
        corner, states = view_of(now)
        view = corner, states.tobytes()
        if states.size and view != self._view:
            self._view = view
            self.blocks.write(corner, states)

    def _note_entities(self, now: Percept, before: Percept) -> None:
        remembered = self._out_of_view
        ids = _entity_ids(now)
        if gone := self._ids - ids:
            for entity in before.entities:
                if entity.id in gone and entity.kind not in _PASSING:
                    remembered[entity.id] = Sighting(entity, before.tick)
        self._ids = ids
        if not remembered:
            return
        killed = now.last_kill
        # Where every entity in range is listed, one that is missing from its place is no longer there.
        lists_all = not now.masked and len(ids) < MAX_ENTITIES
        for key, (entity, _) in list(remembered.items()):
            distance = math.dist(entity.pos, now.pos)
            missing = lists_all and distance < ENTITY_RANGE - 2
            picked_up = entity.kind == "item" and distance < _PICKED_UP_WITHIN
            if key in ids or missing or picked_up or (killed and killed.id == key):
                del remembered[key]
        for key in list(remembered)[:-MAX_REMEMBERED_ENTITIES]:
            del remembered[key]

    def _note_container(self, now: Percept, before: Percept | None) -> None:
        if not now.obs["container"][0]:
            self.open_at = None
            return
        kind, slots = now.container
        use = now.last_use
        clicked = before is not None and use is not None and use != before.last_use and use.target == kind
        if clicked and NAMES[now.aim.state] == kind:
            self.open_at = now.aim.cell
        elif clicked or before is None or before.obs["container"][0] != now.obs["container"][0]:
            # An observation does not say which container is open, so it is known only if one alone is in reach.
            near = self.blocks.nearest(any_of(kind), now.cell, 2)
            near = [cell for cell in near if math.dist(cell, now.cell) <= REACH + 2]
            self.open_at = near[0] if len(near) == 1 else None
        if self.open_at:
            self._containers.pop(self.open_at, None)
            self._containers[self.open_at] = Contents(kind, slots, now.tick)
            if len(self._containers) > MAX_CONTAINERS:
                del self._containers[next(iter(self._containers))]

    def in_view(self, corner: Cell, shape: tuple[int, ...]) -> np.ndarray:
        """Which cells of a box the latest observation shows, indexed [y, z, x]. Any others are only remembered."""
        shown = np.zeros(shape, np.bool_)
        origin, states = view_of(self.now)
        here, there = overlap(corner, shape, origin, states.shape)
        shown[here] = states[there] != UNKNOWN
        return shown

    def entities(self) -> list[Sighting]:
        """The entities in view, and then those that are only remembered, each nearest first."""
        now = self.now
        sightings = [*(Sighting(entity, now.tick) for entity in now.entities), *self._out_of_view.values()]
        return sorted(sightings, key=lambda one: (one.tick != now.tick, math.dist(one.entity.pos, now.pos)))

    def containers(self) -> dict[Cell, Contents]:
        """The chests and furnaces that have been opened, and are not known to be gone."""
        opened = list(self._containers.items())
        return {cell: held for cell, held in opened if NAMES[self.blocks.at(*cell)] in (held.kind, "unknown")}
