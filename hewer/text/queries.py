"""Questions that cost no ticks. Each is answered from memory alone: in words for a model, or as data for a program."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, cast

import numpy as np

from hewer.core.blocks import PROPERTIES, UNKNOWN
from hewer.core.errors import HewerError, choose, unknown
from hewer.core.geometry import Cell
from hewer.core.names import item_meant
from hewer.core.options import CellCoordinate
from hewer.core.options.arguments import read_by
from hewer.core.options.frozen import Frozen
from hewer.core.rules import ANIMALS, ENTITIES, GROUPS, HEIGHT, HOSTILES, ITEMS
from hewer.core.settings import REQUIRED, Setting, between, one_of, settings_of
from hewer.core.state_names import STATES_NAMED, states_named
from hewer.text import drawings, recipe_book, words
from hewer.text.memory import Memory, Sighting
from hewer.text.pointing import pointed_at

MAX_BOX_SIDE = 33
MAX_BOX_CELLS = 2500
MAX_LISTED = 48
"""The most blocks, entities or containers in one answer."""
_ENTITY_KINDS = {kind: (kind,) for kind in ENTITIES[1:]} | {"monster": HOSTILES, "animal": ANIMALS}
_KINDS = (*STATES_NAMED, *_ENTITY_KINDS)
_IN_THE_BOOK = tuple(dict.fromkeys([*ITEMS[1:], *GROUPS, *PROPERTIES]))


def _named(what: str, names: tuple[str, ...]) -> read_by:
    """One of some names. Plurals and common synonyms of items are forgiven."""

    def read(given: Any) -> str:
        meant = item_meant(given)
        return choose(what, meant if given not in names and meant in names else given, names)

    return read_by(what, names, read)


class Query(Frozen):
    """A question with its arguments. The first paragraph of a subclass's docstring tells a model what it asks."""

    name: ClassVar[str]

    @classmethod
    def arguments(cls) -> Mapping[str, Setting]:
        """Its arguments by name, in order."""
        return settings_of(cast(type, cls))

    @classmethod
    def from_arguments(cls, given: Mapping[str, Any]) -> Self:
        """A query from arguments that a model gave.

        Raises:
            HewerError: If an argument is unknown, missing or will not do.
        """
        arguments = cls.arguments()
        for name in given:
            if name not in arguments:
                raise unknown(f"argument of {cls.name}", name, arguments)
        for name, argument in arguments.items():
            if name not in given and argument.default is REQUIRED:
                raise HewerError(f"{cls.name} needs {name!r}")
        return cls(**{name: arguments[name].check(value) for name, value in given.items()})

    def data(self, memory: Memory) -> Any:
        """The answer as plain lists, dicts and tuples."""
        raise NotImplementedError

    def text(self, memory: Memory) -> str:
        """The answer in words."""
        raise NotImplementedError


def _entity_data(seen: Sighting, memory: Memory) -> dict[str, Any]:
    entity = seen.entity
    data = {"kind": entity.kind, "id": entity.id, "cell": words.cell_of(entity), "health": entity.health}
    if entity.kind == "item":
        data |= {"item": entity.item, "n": entity.amount}
    return data | {"ticks_ago": memory.now.tick - seen.tick}


class BlocksIn(Query):
    """Draw the blocks in a box, layer by layer. It may have 33 cells a side, and 2,500 in all.

    Args:
        x1: One corner's x.
        y1: Its y.
        z1: Its z.
        x2: The opposite corner's x.
        y2: Its y.
        z2: Its z.
    """

    name = "blocks_in"
    x1: CellCoordinate
    y1: CellCoordinate
    z1: CellCoordinate
    x2: CellCoordinate
    y2: CellCoordinate
    z2: CellCoordinate

    def _box(self) -> tuple[Cell, tuple[int, int, int]]:
        shape = (abs(self.y2 - self.y1) + 1, abs(self.z2 - self.z1) + 1, abs(self.x2 - self.x1) + 1)
        if max(shape) > MAX_BOX_SIDE or math.prod(shape) > MAX_BOX_CELLS:
            raise HewerError(
                f"a box has at most {MAX_BOX_SIDE} cells a side and {MAX_BOX_CELLS:,} in all, and this one is "
                f"{shape[2]} by {shape[0]} by {shape[1]}; ask for fewer layers, or call show_map"
            )
        return (min(self.x1, self.x2), min(self.y1, self.y2), min(self.z1, self.z2)), shape

    def data(self, memory: Memory) -> dict[Cell, str]:
        """{(x, y, z): block} for each cell of a box that has been seen."""
        (x, y, z), shape = self._box()
        states = memory.blocks.read((x, y, z), shape)
        seen = np.argwhere(states != UNKNOWN).tolist()
        return {(x + i, y + j, z + k): words.LABELS[states[j, k, i]] for j, k, i in seen}

    def text(self, memory: Memory) -> str:
        return drawings.box_drawing(memory, *self._box())


class FindNearest(Query):
    """List the nearest blocks or entities of a kind, among all that you have seen.

    Args:
        kind: A block such as `chest` or `ripe_wheat`, a group such as `log`, or a mob such as `cow`.
        n: How many to list.
    """

    name = "find_nearest"
    kind: Annotated[str, _named("kind of block or entity", _KINDS)]
    n: Annotated[int, between(1, MAX_LISTED)] = 8

    def _cells(self, memory: Memory) -> list[Cell]:
        return memory.blocks.nearest(states_named([self.kind]), memory.now.cell, self.n)

    def data(self, memory: Memory) -> list[Cell]:
        """The cells of the n nearest blocks or mobs of a kind that have been seen."""
        if self.kind in _ENTITY_KINDS:
            return [entity["cell"] for entity in ListEntities(self.kind).data(memory)[: self.n]]
        return self._cells(memory)

    def text(self, memory: Memory) -> str:
        if self.kind in _ENTITY_KINDS:
            return ListEntities(self.kind).text(memory, self.n)
        found = [(words.in_detail(memory.blocks.at(*cell)), cell) for cell in self._cells(memory)]
        lines = [f"{label} at {words.block_place(cell, memory.now)}" for label, cell in found]
        if len(lines) < self.n:
            lines.append(f"No {'other ' if lines else ''}{self.kind} has been seen.")
        return "\n".join(lines)


class ListEntities(Query):
    """List the mobs, players and dropped items that you see or remember, with their ids, nearest first.

    Args:
        kind: Only this kind.
    """

    name = "list_entities"
    kind: Annotated[str, one_of("kind of entity", _ENTITY_KINDS)] | None = None

    def _sightings(self, memory: Memory) -> list[Sighting]:
        kinds = _ENTITY_KINDS[self.kind] if self.kind else ENTITIES
        return [seen for seen in memory.entities() if seen.entity.kind in kinds]

    def data(self, memory: Memory) -> list[dict[str, Any]]:
        """Each entity that is seen or remembered, as a dict of kind, id, cell, health and ticks_ago."""
        return [_entity_data(seen, memory) for seen in self._sightings(memory)[:MAX_LISTED]]

    def text(self, memory: Memory, most: int = MAX_LISTED) -> str:
        lines = [words.sighting(seen, memory.now) for seen in self._sightings(memory)]
        return words.some(lines, most, "\n") or f"No {self.kind or 'entity'} is in view or remembered."


class ShowMap(Query):
    """Draw what you have seen from above: the highest block of each column, and its height.

    Args:
        radius: How many blocks to each side. Above 16, only every few columns are shown.
        x: The middle's x, if not yours.
        z: The middle's z, if not yours.
        max_y: Leave out all that is higher, to see under a roof or trees.
    """

    name = "show_map"
    radius: Annotated[int, between(1, 128)] = 12
    x: CellCoordinate | None = None
    z: CellCoordinate | None = None
    max_y: Annotated[int, between(0, HEIGHT)] | None = None

    def _middle(self, memory: Memory) -> Cell:
        x, _, z = memory.now.cell
        top = HEIGHT if self.max_y is None else self.max_y
        return x if self.x is None else self.x, top, z if self.z is None else self.z

    def data(self, memory: Memory) -> dict[tuple[int, int], tuple[str, int]]:
        """{(x, z): (block, y)} for the highest block that has been seen in each column."""
        xs, zs, tops, heights = drawings.top_blocks(memory, self._middle(memory), self.radius)
        seen = np.argwhere(tops != UNKNOWN).tolist()
        return {(xs[i], zs[k]): (words.LABELS[tops[k, i]], int(heights[k, i])) for k, i in seen}

    def text(self, memory: Memory) -> str:
        text = drawings.map_drawing(memory, self._middle(memory), self.radius)
        if len(memory.biomes) > 1:
            visited = (f"{biome} at {cell}" for biome, cell in list(memory.biomes.items()))
            text += f"\nBiomes that you have been in: {', '.join(visited)}"
        return text


class RecipeFor(Query):
    """Look up how an item is crafted, smelted or found, and what it is good for, by the game's usual rules.

    Args:
        item: An item, a block, or a group such as `planks`.
    """

    name = "recipe_for"
    item: Annotated[str, _named("item", _IN_THE_BOOK)]

    def data(self, memory: Memory) -> dict[str, Any]:
        """The game's usual ways to an item: a dict of crafted, smelted_from, dug_from, dropped_by and used_in."""
        return recipe_book.entry(self.item)

    def text(self, memory: Memory) -> str:
        return recipe_book.page(self.item)


class ChestContents(Query):
    """Recall what a chest or furnace held when you last had it open. With no cell, recall all that you have opened.

    Args:
        x: The chest's x. Give all of x, y and z, or none.
        y: Its y.
        z: Its z.
    """

    name = "chest_contents"
    x: CellCoordinate | None = None
    y: CellCoordinate | None = None
    z: CellCoordinate | None = None

    def _cells(self, memory: Memory) -> list[Cell]:
        """Those of the containers asked about that have been opened."""
        opened = sorted(memory.containers(), key=lambda cell: math.dist(cell, memory.now.cell))
        cell = (self.x, self.y, self.z)
        if cell == (None, None, None):
            return opened[:MAX_LISTED]
        if None in cell:
            raise HewerError(f"{self.name} needs all of x, y and z, or none")
        return [one for one in opened if one == cell]

    def data(self, memory: Memory) -> dict[Cell, dict[str, int]]:
        """{(x, y, z): {item: count}} for one chest or for all, as they were when last open."""
        containers = memory.containers()
        return {cell: containers[cell].items for cell in self._cells(memory)}

    def text(self, memory: Memory) -> str:
        containers = memory.containers()
        lines = []
        for cell in self._cells(memory):
            held = containers[cell]
            age = memory.now.tick - held.tick
            when = f"held, {age} ticks ago" if age else "holds"
            lines.append(f"The {held.kind} at {cell} {when}: {words.contents(held)}")
        where = "" if self.x is None else " there"
        return "\n".join(lines) or f"You have opened no chest{where}. To open one, call use with its x, y and z."


class AtPixel(Query):
    """Name the block or entity that a pixel of the latest image shows.

    Args:
        column: Counted from 0 at the left.
        row: Counted from 0 at the top.
    """

    name = "at_pixel"
    column: int
    row: int

    def text(self, memory: Memory) -> str:
        now = memory.now
        found = pointed_at(memory, self.column, self.row)
        if found.entity:
            return words.sighting(Sighting(found.entity, now.tick), now)
        label = words.in_detail(memory.blocks.at(*found.cell))
        return f"{label} at {words.block_place(found.cell, now)}. The cell before that face is {found.front}."


QUERIES: dict[str, type[Query]] = {
    kind.name: kind for kind in (BlocksIn, FindNearest, ListEntities, ShowMap, RecipeFor, ChestContents)
}
"""The queries that need no image, by name."""
