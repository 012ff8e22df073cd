"""`obs="compact"`: `state`, boiled down to numbers from -1 to 1 in the player's own frame, for a small MLP."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np
from gymnasium import spaces

from hewer._jit.compiler import Singles, Words, entry, kernel
from hewer.core import blocks
from hewer.core.observation import ENTITY_FIELDS, GRID, MAX_ENTITIES, SIDEWAYS, VERTICAL, Observation
from hewer.core.rules import DAY, ENTITIES, ENTITY_IDS, EYE, HEIGHT, REACH
from hewer.core.views.stock import STOCK, ShortRow, ShortRows, SingleRow, SingleRows, read_stock

Places: TypeAlias = Annotated[Any, numba.float64[:, :]]
Table: TypeAlias = Annotated[Any, numba.float32[:, ::1]]

_SOUGHT = {
    "log": ("log",),
    "stone": ("stone", "cobblestone"),
    "coal_ore": ("coal_ore",),
    "iron_ore": ("iron_ore",),
    "diamond_ore": ("diamond_ore",),
    "crafting_table": ("crafting_table",),
    "furnace": ("furnace",),
    "lava": ("lava",),
}
_BLOCKS = {**_SOUGHT, "leaves": ("leaves",), "soil": ("grass_block", "dirt", "coarse_dirt", "podzol", "any_sand")}
_ENTITIES = {
    "drop": ("item",),
    "animal": ("cow", "pig", "sheep", "chicken"),
    "monster": ("zombie", "skeleton", "creeper", "spider"),
}
_PLAYER = ("health", "food", "air", "armour", "charge", "on_ground", "in_water", "burning", "pitch", "height")
_POINTER = ("near", "ahead", "right", "aim", "up")
_PROBES = (
    *((bearing, 1, level) for bearing in range(0, 360, 45) for level in (-1, 0, 1)),
    *((0, distance, level) for distance in (2, 3) for level in (-2, -1, 0, 1)),
    (0, 1, -2),
    (0, 1, 2),
    (0, 0, -2),
    (0, 0, 2),
)
"""Cells around the feet: degrees to the right of ahead, blocks away, and blocks up."""

FEATURES = (
    *_PLAYER,
    "time.sin",
    "time.cos",
    "furnace.cooking",
    "furnace.done",
    *(f"has.{name}" for name in STOCK),
    *(f"crosshair.{name}" for name in (*_BLOCKS, "other_block", "mob", "near", "progress")),
    *(f"{name}.{part}" for name in ("target", *_SOUGHT, *_ENTITIES) for part in _POINTER),
    *(f"cell.{bearing}.{distance}.{level}" for bearing, distance, level in _PROBES),
)
"""The name of each number."""

_STOCK = FEATURES.index("has.log")
_CROSSHAIR = FEATURES.index("crosshair.log")
_TARGET = FEATURES.index("target.near")
_FIRST_BLOCK = FEATURES.index("log.near")
_FIRST_ENTITY = FEATURES.index("drop.near")
_FIRST_CELL = len(FEATURES) - len(_PROBES)
_OTHER = len(_BLOCKS)
_KINDS_SOUGHT = len(_SOUGHT)
_PARTS = len(_POINTER)
_FIELDS = len(ENTITY_FIELDS)
_SIDE = GRID[1]
_CELLS = np.array([(math.radians(bearing), distance, level) for bearing, distance, level in _PROBES])

_KIND = np.full(blocks.STATE_IDS, _OTHER, np.uint8)
for _kind, _names in enumerate(_BLOCKS.values()):
    _KIND[np.flatnonzero(blocks.any_of(*_names))] = _kind
_GROUP = np.full(ENTITY_IDS, -1)
for _kind, _names in enumerate(_ENTITIES.values()):
    _GROUP[[ENTITIES.index(name) for name in _names]] = _kind
_FOOTING = np.zeros(blocks.STATE_IDS, np.float32)
_FOOTING[np.flatnonzero(blocks.SOLID)] = 1
_FOOTING[np.flatnonzero(blocks.any_of("water"))] = -0.5
_FOOTING[np.flatnonzero(blocks.any_of("lava", "fire", "cactus"))] = -1

_BELOW = 4
_ABOVE = 5
"""How far under and over the feet blocks are sought. What is higher is out of reach from the ground."""
_FIRST_SOUGHT = (VERTICAL - _BELOW) * _SIDE * _SIDE
_dy, _dz, _dx = np.ogrid[-_BELOW : _ABOVE + 1, -SIDEWAYS : SIDEWAYS + 1, -SIDEWAYS : SIDEWAYS + 1]
_FAR = (_dx**2 + _dz**2 + (2 * _dy - 1) ** 2).astype(np.int16).ravel()
"""How far each of those cells counts as. A block up or down is harder to get at than one to the side."""


def space(size: tuple[int, int]) -> spaces.Box:
    """One number from -1 to 1 for each of `FEATURES`."""
    return spaces.Box(-1, 1, (len(FEATURES),), np.float32)


@kernel
def _point(out: Singles, at: int, yaw: float, dx: float, dy: float, dz: float) -> None:
    """Write where a thing is from the eyes. `aim` is the bearing again, on a scale fine enough to face a trunk."""
    flat = math.hypot(dx, dz)
    bearing = (math.atan2(-dx, dz) - yaw + math.pi) % math.tau - math.pi
    out[at] = 4 / (4 + math.hypot(flat, dy))
    out[at + 1] = math.cos(bearing)
    out[at + 2] = math.sin(bearing)
    out[at + 3] = min(max(bearing / (math.pi / 6), -1.0), 1.0)
    out[at + 4] = math.atan2(dy, flat) / (math.pi / 2)


@kernel
def _read_player(
    out: Singles, y: float, pitch: float, time: int, vitals: SingleRow, flags: ShortRow, container: ShortRow
) -> None:
    out[0] = min(vitals[0] / 20, 1.0)
    out[1] = vitals[1] / 20
    out[2] = vitals[2] / 300
    out[3] = vitals[3] / 20
    out[4] = vitals[4]
    out[5] = flags[0]
    out[6] = flags[1]
    out[7] = flags[3]
    out[8] = pitch / 90
    out[9] = min(max(2 * y / HEIGHT - 1, -1.0), 1.0)
    out[10] = math.sin(math.tau * time / DAY)
    out[11] = math.cos(math.tau * time / DAY)
    if container[0] == 2:  # a furnace: its first slot is being smelted, and its third is the product
        out[12] = container[1] > 0 and container[3] > 0
        out[13] = container[5] > 0


@kernel
def _read_crosshair(out: Singles, crosshair: SingleRow) -> None:
    if crosshair[0] == 0:
        return
    kind = _OTHER + 1 if crosshair[0] == 2 else _KIND[int(crosshair[1]) % len(_KIND)]
    out[_CROSSHAIR + kind] = 1
    out[_CROSSHAIR + _OTHER + 2] = max(1 - crosshair[8] / REACH, 0.0)
    out[_CROSSHAIR + _OTHER + 3] = crosshair[9]


@kernel
def _read_blocks(out: Singles, grid: ShortRow, yaw: float, x: float, y: float, z: float, scratch: Words) -> None:
    """x, y and z are where the feet are in their cell."""
    least = scratch[: _OTHER + 1]
    found = scratch[_OTHER + 1 :]
    for kind in range(_OTHER + 1):
        least[kind] = 2**30 if kind < _KINDS_SOUGHT else 0
        found[kind] = -1
    for n in range(len(_FAR)):
        kind = _KIND[np.uint64(grid[np.uint64(_FIRST_SOUGHT + n)] & (len(_KIND) - 1))]
        if _FAR[n] < least[kind]:
            least[kind] = _FAR[n]
            found[kind] = n
    for kind in range(_KINDS_SOUGHT):
        n = found[kind]
        if n >= 0:
            dx = n % _SIDE - SIDEWAYS + 0.5 - x
            dy = n // (_SIDE * _SIDE) - _BELOW + 0.5 - y - EYE
            dz = n // _SIDE % _SIDE - SIDEWAYS + 0.5 - z
            _point(out, _FIRST_BLOCK + _PARTS * kind, yaw, dx, dy, dz)
    for n in range(len(_CELLS)):
        column = SIDEWAYS + math.floor(x - math.sin(yaw + _CELLS[n, 0]) * _CELLS[n, 1])
        row = SIDEWAYS + math.floor(z + math.cos(yaw + _CELLS[n, 0]) * _CELLS[n, 1])
        layer = VERTICAL + int(_CELLS[n, 2])
        out[_FIRST_CELL + n] = _FOOTING[grid[(layer * _SIDE + row) * _SIDE + column] % len(_FOOTING)]


@kernel
def _read_entities(out: Singles, rows: SingleRow, yaw: float) -> None:
    """The rows are nearest first."""
    for at in range(0, MAX_ENTITIES * _FIELDS, _FIELDS):
        group = _GROUP[int(rows[at]) % len(_GROUP)]
        if group >= 0 and out[_FIRST_ENTITY + _PARTS * group] == 0:
            _point(out, _FIRST_ENTITY + _PARTS * group, yaw, rows[at + 2], rows[at + 3] + 0.5 - EYE, rows[at + 4])


@entry
def _write(
    table: Table,
    pos: Places,
    shorts: tuple[ShortRows, ShortRows, ShortRows, ShortRows, ShortRows, ShortRows],
    singles: tuple[SingleRows, SingleRows, SingleRows, SingleRows, SingleRows],
    scratch: Words,
) -> None:
    item_ids, counts, time, flags, container, grid = shorts
    look, vitals, compass, crosshair, entities = singles
    for i in range(len(table)):
        out = table[i]
        yaw = math.radians(np.float64(look[i, 0]))
        _read_player(out, pos[i, 1], look[i, 1], time[i, 0], vitals[i], flags[i], container[i])
        read_stock(item_ids[i], counts[i], out[_STOCK:])
        _read_crosshair(out, crosshair[i])
        if compass[i, 0] != 0 or compass[i, 1] != 0 or compass[i, 2] != 0:
            _point(out, _TARGET, yaw, compass[i, 0], compass[i, 1], compass[i, 2])
        _read_blocks(out, grid[i], yaw, pos[i, 0] % 1, pos[i, 1] % 1, pos[i, 2] % 1, scratch)
        _read_entities(out, entities[i], yaw)


def features(obs: Observation) -> np.ndarray:
    """A row of `FEATURES` for each row of a batch of `state` observations."""
    table = np.zeros((len(obs["pos"]), len(FEATURES)), np.float32)
    shorts: Any = tuple(obs[key] for key in ("item_ids", "counts", "time", "flags", "container", "blocks"))
    singles: Any = tuple(obs[key] for key in ("look", "vitals", "compass", "crosshair", "entities"))
    _write(table, obs["pos"], shorts, singles, np.empty(2 * (_OTHER + 1), np.int32))
    return table
