"""The observation ladder: which keys each mode holds, their spaces, and how to read them."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from gymnasium import spaces

from hewer.core.blocks import STATE_IDS
from hewer.core.errors import HewerError, choose, whole
from hewer.core.items import CHEST_SLOTS, OFFHAND
from hewer.core.rules import BIOME_IDS, BORDER, DAY, ITEM_IDS, ITEMS

Observation = Mapping[str, np.ndarray]

MODES = ("pixels", "visible", "state", "both")
SIDEWAYS = 16
VERTICAL = 8
GRID = (2 * VERTICAL + 1, 2 * SIDEWAYS + 1, 2 * SIDEWAYS + 1)
"""The shape of `blocks`, as (y, z, x), centred on the block that holds the player's feet."""
GRID_SIZE = GRID[0] * GRID[1] * GRID[2]
ENTITY_RANGE = 32
MAX_ENTITIES = 48
ENTITY_FIELDS = ("kind", "id", "dx", "dy", "dz", "yaw", "health", "item", "count", "flags")
CHARGING, BURNING, IN_SIGHT, SHEARED = 1, 2, 4, 8
"""An entity's flags. Charging is a drawn bow or a lit fuse; in sight means that no block is between it and the eyes."""
FOV = 70.0
"""The vertical field of view, in degrees."""
DEPTH_STEPS = 5
"""`depth` counts fifths of a block along the ray; 255 is the sky."""
MAX_SIDE = 4096

# Each part is (key, length, lowest, highest). The parts of one list share a buffer, in this order.
SHORTS = (
    ("item_ids", OFFHAND + 1, 0, ITEM_IDS - 1),
    ("counts", OFFHAND + 1, 0, 64),
    ("wear", OFFHAND + 1, 0, 10_000),
    ("held", 1, 0, 8),
    ("biome", 1, 0, BIOME_IDS - 1),
    ("time", 1, 0, DAY),
    ("flags", 5, 0, 1),
    ("container", 3 + 2 * CHEST_SLOTS, 0, 20_000),
)
SINGLES = (
    ("look", 2, -180, 180),
    ("vitals", 5, 0, 300),
    ("compass", 3, -2 * BORDER, 2 * BORDER),
    ("crosshair", 10, -2 * SIDEWAYS, 2**24),
    ("entities", MAX_ENTITIES * len(ENTITY_FIELDS), -180, 2**24),
)
EVENTS = (
    ("last_kill", 3, 0, 2 * BORDER),  # how many so far, then the latest one's kind and id
    ("last_dig", 5, -2 * BORDER, 2 * BORDER),  # how many so far, then the latest one's state, x, y and z
    ("last_place", 5, -2 * BORDER, 2 * BORDER),
    ("last_use", 3, 0, 2 * BORDER),  # how many so far, then the latest one's target, numbered as in `ids`, and item
)
PRIVILEGED = ("blocks", "crosshair", "entities")


def slices(parts: tuple[tuple[str, int, int, int], ...]) -> dict[str, slice]:
    """Where each key lies in the buffer that some parts share."""
    ends = accumulate(part[1] for part in parts)
    return {key: slice(end - length, end) for (key, length, _, _), end in zip(parts, ends, strict=True)}


def frame_size(size: Any) -> tuple[int, int]:
    """(height, width), from such a pair or from one number for a square."""
    pair = (size, size) if np.ndim(size) == 0 else tuple(size)
    if len(pair) != 2:
        raise HewerError(f"size is (height, width), not {size!r}")
    return whole("the frame's height", pair[0], 1, MAX_SIDE), whole("the frame's width", pair[1], 1, MAX_SIDE)


def observation_space(mode: str, size: tuple[int, int]) -> spaces.Dict:
    """The space of one of `MODES`, with images of `size`, which is (height, width)."""
    mode = choose("observation mode", mode, MODES)
    boxes: dict[str, spaces.Space] = {"pos": spaces.Box(-2 * BORDER, 2 * BORDER, (3,), np.float64)}
    boxes |= {key: spaces.Box(low, high, (length,), np.int16) for key, length, low, high in SHORTS}
    boxes |= {key: spaces.Box(low, high, (length,), np.float32) for key, length, low, high in SINGLES}
    boxes |= {key: spaces.Box(low, high, (length,), np.int32) for key, length, low, high in EVENTS}
    boxes["blocks"] = spaces.Box(0, STATE_IDS - 1, (GRID_SIZE,), np.int16)
    if mode == "pixels":
        boxes = {key: box for key, box in boxes.items() if key not in PRIVILEGED}
    if mode in ("pixels", "both"):
        boxes["pov"] = spaces.Box(0, 255, (*size, 3), np.uint8)
    if mode == "visible":
        boxes["ids"] = spaces.Box(0, STATE_IDS - 1, (*size, 1), np.int16)
        boxes["depth"] = spaces.Box(0, 255, (*size, 1), np.uint8)
    return spaces.Dict(boxes)


def upgraded_hud(stored: Observation) -> dict[str, np.ndarray]:
    """Stored observations, a row a tick, under today's keys.

    Hewer 0.1 called `item_ids` `items`, and kept no kills, digs, placings or uses, so its episodes show none.
    """
    hud = dict(stored)
    if "items" in hud:
        hud["item_ids"] = hud.pop("items")
        hud |= {key: np.zeros((len(hud["item_ids"]), length), np.int32) for key, length, _, _ in EVENTS}
    return hud


def mode_of(space: spaces.Space) -> str:
    """The observation mode of a space. Raises `HewerError` if it is not one of Hewer's."""
    if not isinstance(space, spaces.Dict) or not {"pos", "item_ids", "vitals"} <= set(space.spaces):
        raise HewerError(f"not one of Hewer's observation spaces: {space!s:.80}")
    if "ids" in space.spaces:
        return "visible"
    if "blocks" in space.spaces:
        return "both" if "pov" in space.spaces else "state"
    return "pixels"


def block_grid(obs: Observation) -> np.ndarray:
    """`blocks` as a view indexed [x, y, z], with the player's feet at [16, 8, 16]."""
    return obs["blocks"].reshape(GRID).transpose(2, 0, 1)


def inventory_of(items: list[int], counts: list[int]) -> dict[str, int]:
    """The total of each item, by name, from the item number and count of each slot."""
    totals: dict[str, int] = {}
    for item, count in zip(items, counts, strict=True):
        if count:
            totals[ITEMS[item]] = totals.get(ITEMS[item], 0) + count
    return totals
