"""A frame as *maps*: for each pixel of a small grid, how far off its surface is, and what sort of thing that is.

From colours, the policy's eyes estimate the maps. A `visible` frame gives them at once, and so gives the eyes' labels.
Trained policies depend on the order of `KINDS` and `TRAITS`.
"""

import math
from functools import cache, lru_cache

import numpy as np

from hewer.core import blocks
from hewer.core.blocks import CROPS, FIRST_ENTITY, RIPE, STATES
from hewer.core.observation import DEPTH_STEPS, Observation
from hewer.core.rules import ANIMALS, ENTITIES, HOSTILES, TOOL_CLASSES
from hewer.policies.scripted.navigation.move_costs import DIGGABLE, HARMFUL, LADDER, OPENS
from hewer.policies.skills.frame_grid import PIXELS, SIDE
from hewer.policies.skills.timber import find_timber

_TRAINED_STATES = 200
_TRAINED_ENTITIES = 13
"""The eyes know the blocks and entities that there were when they were trained. Any other is `other`."""


def _name_of(value: int) -> str:
    if value >= FIRST_ENTITY:
        return ENTITIES[value - FIRST_ENTITY] if value - FIRST_ENTITY < len(ENTITIES) else "other"
    name, variant = STATES[value] if value < len(STATES) else ("other", 0)
    return f"ripe_{name}" if name in CROPS and variant == RIPE else name


_NAMES = [_name_of(value) for value in range(256)]
KINDS = tuple(dict.fromkeys(["other", *_NAMES[:_TRAINED_STATES], *ENTITIES[1:_TRAINED_ENTITIES]]))
"""What the eyes tell apart."""
KIND_OF = np.array([KINDS.index(name) if name in KINDS else 0 for name in _NAMES])
"""By the value of `ids`."""
MOST_KINDS = 8
"""In one target."""


def _entities(*names: str) -> np.ndarray:
    return np.isin(_NAMES, names) & (np.arange(256) >= FIRST_ENTITY)


def _dug_with(tool: str) -> np.ndarray:
    return np.equal(blocks.TOOL, TOOL_CLASSES.index(tool))


_SNOW = blocks.any_of("snow")
_TRAITS = {
    "solid": (blocks.SOLID & ~LADDER) | _SNOW,  # a layer of snow shows where the ground is
    "water": blocks.any_of("water"),
    "hazard": HARMFUL,
    "natural": DIGGABLE,
    "door": OPENS,
    "fence": blocks.any_of("fence"),
    "plant": blocks.table(lambda name, _: name != "air", bool) & ~(blocks.SOLID | blocks.FLUID | _SNOW),
    "pickaxe": _dug_with("pickaxe"),
    "axe": _dug_with("axe"),
    "shovel": _dug_with("shovel"),
    "item": _entities("item"),
    "monster": _entities(*HOSTILES),
    "mob": _entities(*HOSTILES, *ANIMALS, "player"),
    "timber": np.zeros(256, bool),  # a log of a building, which its id does not tell
}
TRAITS = tuple(_TRAITS)
TRAITS_OF = np.stack(list(_TRAITS.values()), 1).astype(np.float32)
"""By the value of `ids`."""
CHANNELS = 2 + len(TRAITS)
"""Maps are float32 [PIXELS, CHANNELS]: blocks along the ray, the chance of the target, and that of each trait."""
DEPTH, TARGET, SOLID, WATER, HAZARD, NATURAL, DOOR, FENCE, PLANT = range(9)
ITEM, MONSTER, MOB, TIMBER = range(CHANNELS - 4, CHANNELS)


@cache
def target_ids(target: tuple[str, ...]) -> np.ndarray:
    """A table over the values of `ids`. A crop's name covers it at any age, and `ripe_wheat` only when it is ripe."""
    return np.isin(_NAMES, [*target, *(f"ripe_{name}" for name in target)])


@cache
def target_kinds(target: tuple[str, ...]) -> np.ndarray:
    """The numbers in `KINDS` of a target, with -1 to make up `MOST_KINDS`."""
    known = [kind for kind in dict.fromkeys(KIND_OF[target_ids(target)].tolist()) if kind]
    return np.array((known + [-1] * MOST_KINDS)[:MOST_KINDS])


@cache
def _maps_of(target: tuple[str, ...]) -> np.ndarray:
    return np.column_stack((np.zeros(256), target_ids(target), TRAITS_OF)).astype(np.float32)


@lru_cache(maxsize=8)
def _nearest_pixels(height: int, width: int) -> np.ndarray:
    """The pixels of a frame that are nearest to the grid's, which spans the frame's height about its middle."""
    offsets = (np.arange(SIDE) + 0.5 - SIDE / 2) * height / SIDE
    rows, columns = (np.clip(offsets + side / 2, 0, side - 1).astype(np.intp) for side in (height, width))
    return (rows[:, None] * width + columns).ravel()


def labels_of(obs: Observation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pixel of the grid, from a `visible` frame of any size: its id, its depth, and whether it is timber."""
    pixels = _nearest_pixels(*obs["ids"].shape[:2])
    ids = obs["ids"].take(pixels).astype(np.uint8)
    depths = obs["depth"].take(pixels).astype(np.uint8, copy=False)
    timber = np.empty(PIXELS, np.uint8)
    find_timber(timber, ids, depths, math.radians(obs["look"][1]), np.empty(5 * PIXELS))
    return ids, depths, timber


def true_maps(obs: Observation, target: tuple[str, ...]) -> np.ndarray:
    """The maps of a `visible` frame."""
    ids, depths, timber = labels_of(obs)
    maps = _maps_of(target).take(ids, 0)
    maps[:, DEPTH] = depths * np.float32(1 / DEPTH_STEPS)
    maps[:, TIMBER] = timber
    return maps
