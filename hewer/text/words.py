"""How blocks, places, items and entities are written."""

import math
from collections.abc import Mapping, Sequence

from hewer.core import observation
from hewer.core.blocks import NAMES, RIPE, UNKNOWN, VARIANT
from hewer.core.geometry import Cell, Vec
from hewer.core.percept import Percept, VisibleEntity
from hewer.core.state_names import STATES_NAMED
from hewer.text.memory import Contents, Sighting

_POSES = ("ripe_", "unripe_", "open_", "flowing_", "lit_")
_COMPASS = ("south", "south-west", "west", "north-west", "north", "north-east", "east", "south-east")
_FLAGS = {observation.CHARGING: "about to attack", observation.BURNING: "burning", observation.SHEARED: "sheared"}


def _label(state: int) -> str:
    block = NAMES[state]
    return next((pose + block for pose in _POSES if state in STATES_NAMED.get(pose + block, ())), block)


LABELS = tuple(map(_label, range(UNKNOWN + 1)))
"""What each block state is called. A variant has its own name only where that matters, as in `ripe_wheat`."""


def in_detail(state: int) -> str:
    """A block's label, with the age of a crop that is still growing."""
    label = LABELS[state]
    return f"{label} (age {VARIANT[state]} of {RIPE})" if label.startswith("unripe_") else label


def cell_of(entity: VisibleEntity) -> Cell:
    """The cell that an entity is in. Rounding, or farmland, may put its feet just under that cell's floor."""
    x, y, z = entity.pos
    return math.floor(x), math.floor(y + 0.1), math.floor(z)


def place(point: Vec | Cell) -> str:
    """The cell that holds a point, as `(3, 64, -2)`."""
    return str(tuple(math.floor(value) for value in point))


def feet(now: Percept) -> Cell:
    """The cell that the player stands in. On farmland or a slab, that is the one above the block."""
    x, y, z = now.cell
    return (x, math.floor(now.y + 0.5), z) if now.on_ground else (x, y, z)


def facing(yaw: float) -> str:
    """The point of the compass that is nearest to a yaw."""
    return _COMPASS[round(yaw / 45) % len(_COMPASS)]


def counted(items: Mapping[str, int]) -> str:
    """Such as `3 oak_log, 1 stick`, or `nothing`."""
    return ", ".join(f"{n} {item}" for item, n in items.items()) or "nothing"


def some(phrases: Sequence[str], most: int, between: str = ", ") -> str:
    """The first few of some phrases, and how many are left out."""
    left_out = [f"and {len(phrases) - most} more"] if len(phrases) > most else []
    return between.join([*phrases[:most], *left_out])


def block_place(cell: Cell, now: Percept) -> str:
    """A block's cell and distance, marked if the block is only remembered."""
    mark = ", remembered" if now.block(*cell) == UNKNOWN else ""
    return f"{cell} {math.dist(cell, now.cell):.0f} away{mark}"


def sighting(seen: Sighting, now: Percept) -> str:
    """An entity, with its id, its place and all else that is known of it."""
    entity = seen.entity
    what = f"dropped {entity.amount} {entity.item}" if entity.kind == "item" else entity.kind
    parts = [f"{what} id {entity.id} at {cell_of(entity)} {math.dist(entity.pos, now.pos):.0f} away"]
    if entity.kind != "item" and entity.health > 0:
        parts.append(f"health {math.ceil(entity.health)}")
    parts += [word for bit, word in _FLAGS.items() if entity.flags & bit]
    if seen.tick != now.tick:
        parts.append(f"last seen {now.tick - seen.tick} ticks ago")
    return ", ".join(parts)


def contents(held: Contents) -> str:
    """What a chest holds, or a furnace slot by slot."""
    if held.kind == "chest":
        return counted(held.items)
    slots = zip(("input", "fuel", "output"), held.slots, strict=False)
    return ", ".join(f"{role} {n} {item}" if n else f"no {role}" for role, (item, n) in slots)
