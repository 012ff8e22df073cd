"""Block states, as observations number them, and their properties as arrays that kernels can index.

A state is a block with its variant: a water level, a crop's age, a door's pose. Stored data holds
these numbers, so they come from the table `block_states` in the rules, which only ever grows at its end.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from hewer.core.errors import HewerError, choose
from hewer.core.rules import DATA, TOOL_CLASSES, members

PROPERTIES: dict[str, dict[str, Any]] = DATA["blocks"]
"""Each block's row of the game's data: its hardness, tool, light, shape, texture and drops."""
CROPS = ("wheat", "carrots", "potatoes")
FALLING = 8
"""The variant of water or lava that is pouring down. 0 is a source, and 1 to 7 run ever thinner."""
RIPE = 7
DOOR_OPEN = 1
DOOR_TURNED = 2
DOOR_TOP = 4
SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1))
"""The (x, z) steps to a block's four sides. A ladder's or wall torch's variant is the side that holds it."""

STATE_IDS = 1024
"""The numbers that observations have room for. Those from 224 to 287 are never given to a state."""
FIRST_ENTITY = 224
"""In the `ids` image, an entity shows as this plus its kind."""
UNKNOWN = 255
"""In `blocks`, a cell that the camera does not see."""


def _states() -> tuple[tuple[str, int], ...]:
    listed = [(name, variant) for name, variant in DATA["block_states"]]
    states = (*listed, *((name, 0) for name in PROPERTIES if (name, 0) not in listed))
    if len(states) > FIRST_ENTITY:
        room = FIRST_ENTITY - len(listed)
        raise HewerError(f"a world has room for {room} added blocks, not {len(states) - len(listed)}")
    return states


STATES = _states()
"""Variant 1 is a lit furnace, an open gate or trapdoor, a bed's head, or leaves that are waiting to decay."""
STATE = {state: index for index, state in enumerate(STATES)}
BLOCK = {name: index for index, (name, variant) in enumerate(STATES) if variant == 0}
NAMES: tuple[str, ...] = (*(name for name, _ in STATES), *["unknown"] * (STATE_IDS - len(STATES)))
"""The name of each state's block, by the state's number."""

AIR = BLOCK["air"]
WATER = BLOCK["water"]
LAVA = BLOCK["lava"]
STONE = BLOCK["stone"]


def block_name(name: object) -> str:
    """The block that `name` spells. Raises `HewerError`, with the nearest name, if there is none."""
    return choose("block", name, BLOCK)


def drop_rule(name: str) -> dict[str, Any]:
    """A block's row, with `drops` filled in as one of itself unless it has that or `one_of`."""
    row = PROPERTIES[name]
    return row if "one_of" in row else {"drops": [{"item": name, "min": 1, "max": 1}], **row}


def table(value: Callable[[str, int], Any], dtype: Any = np.int16) -> np.ndarray:
    """An array of `value(name, variant)`, with a row for each value of a cell's byte. Unused rows are zero."""
    rows = np.array([value(name, variant) for name, variant in STATES], dtype)
    return np.concatenate([rows, np.zeros((256 - len(rows), *rows.shape[1:]), dtype)])


def any_of(*names: str) -> np.ndarray:
    """A table that is true for every state of the named blocks or groups."""
    wanted = {member for name in names for member in members(name)}
    return table(lambda name, _: name in wanted, np.bool_)


def _against(side: int, depth: float, low: float = 0, high: float = 16, inset: float = 0) -> tuple[float, ...]:
    near, far = (16 - depth, 16) if sum(SIDES[side]) > 0 else (0, depth)
    return (near, low, inset, far, high, 16 - inset) if side < 2 else (inset, low, near, 16 - inset, high, far)


def _outline(name: str, variant: int) -> tuple[float, ...]:
    """A state's box, in sixteenths of a block."""
    row = PROPERTIES[name]
    if "box" in row:
        return tuple(row["box"])
    match row["shape"]:
        case "door":
            return _against(1 if bool(variant & DOOR_OPEN) != bool(variant & DOOR_TURNED) else 3, 3)
        case "ladder":
            return _against(variant, 3)
        case "wall_torch":
            return _against(variant, 2, 3, 13, 7)
        case "trapdoor":
            return _against(3, 3) if variant else (0, 0, 0, 16, 3, 16)
        case "fluid":
            return (0, 0, 0, 16, 16 * (8 - variant % FALLING) / 9, 16)
        case "crop":
            return (0, 0, 0, 16, 2 + 2 * variant, 16)
        case "plant" | "none":
            return (2, 0, 2, 14, 13, 14)
        case _:
            return (0, 0, 0, 16, 16, 16)


def _collides(name: str, variant: int) -> bool:
    return PROPERTIES[name]["solid"] and name != "snow" and (name, variant) != ("oak_fence_gate", 1)


def _light(name: str, variant: int) -> int:
    return PROPERTIES[name].get("light_lit" if variant else "light", PROPERTIES[name]["light"])


BASE = table(lambda name, _: BLOCK[name])
VARIANT = table(lambda _, variant: variant)
WITH_VARIANT = table(lambda name, _: [STATE.get((name, variant), BLOCK[name]) for variant in range(9)])
OUTLINE = table(_outline, np.float64) / 16
SOLID = table(_collides, np.bool_)
COLLISION = OUTLINE.copy()
COLLISION[any_of("fence", "oak_fence_gate"), 4] = 1.5
CUBE = SOLID & np.all(np.equal(COLLISION, (0, 0, 0, 1, 1, 1)), axis=1)
OPAQUE = CUBE & table(lambda name, _: not PROPERTIES[name]["transparent"], np.bool_)
FLUID = any_of("water", "lava")
REPLACEABLE = any_of("air", "water", "lava", "grass", "fern", "dead_bush", "snow", "fire")
LOG = any_of("log")
LEAVES = any_of("leaves")
DOOR = any_of("door")
SOIL = any_of("grass_block", "dirt", "coarse_dirt", "podzol")
FALLS = any_of("any_sand", "gravel")
EMITS = table(_light)
DIMS = np.where(OPAQUE, 15, FLUID | LEAVES | any_of("ice", "cobweb")).astype(np.int16)
"""How much light a state takes from what passes through it."""
SLIP = np.where(any_of("ice", "packed_ice"), 0.98, 0.6)
HARDNESS = table(lambda name, _: PROPERTIES[name]["hardness"], np.float64)
TOOL = table(lambda name, _: TOOL_CLASSES.index(PROPERTIES[name]["tool"] or "none"))
MIN_TIER = table(lambda name, _: -1 if PROPERTIES[name]["min_tier"] is None else PROPERTIES[name]["min_tier"])
