"""`obs="image"`: the frame, with a panel over the hotbar that a small network can read.

At 64 by 64 a hotbar's icon is six pixels wide, an item may be in any slot, and 27 slots are not shown at all.
"""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np
from gymnasium import spaces

from hewer._jit.compiler import Singles, entry, kernel
from hewer.core.observation import Observation
from hewer.core.views.stock import LEVELS, STOCK, ShortRows, SingleRow, SingleRows, read_stock

Panel: TypeAlias = Annotated[Any, numba.uint8[:, :, :]]
Panels: TypeAlias = Annotated[Any, numba.uint8[:, :, :, :]]

_PALETTE = {
    "log": (190, 120, 50),
    "planks": (240, 200, 120),
    "stick": (170, 150, 60),
    "crafting_table": (255, 140, 30),
    "cobblestone": (200, 200, 200),
    "rubble": (160, 100, 80),
    "furnace": (140, 140, 180),
    "coal": (150, 90, 200),
    "torch": (255, 240, 60),
    "iron_ore": (230, 160, 140),
    "iron_ingot": (255, 255, 255),
    "diamond": (60, 240, 240),
    "sapling": (70, 200, 70),
    "raw_food": (255, 110, 150),
    "other_food": (200, 230, 90),
    "pickaxe": (80, 150, 255),
    "axe": (60, 220, 160),
    "sword": (240, 90, 240),
    "health": (255, 40, 40),
    "food": (255, 170, 40),
    "compass": (40, 255, 80),
}
_COLOURS = np.array([_PALETTE[name] for name in (*STOCK, "health", "food", "compass")], np.float64)
_HEALTH, _FOOD, _COMPASS = range(LEVELS, LEVELS + 3)


def space(size: tuple[int, int]) -> spaces.Box:
    """Height, width and three colours."""
    return spaces.Box(0, 255, (*size, 3), np.uint8)


@kernel
def _fill(panel: Panel, top: float, bottom: float, left: float, right: float, colour: int) -> None:
    """A pixel that the box covers in part is that much dimmer, so a level can be read to less than a pixel."""
    for row in range(max(int(top), 0), min(math.ceil(bottom), panel.shape[0])):
        for column in range(max(int(left), 0), min(math.ceil(right), panel.shape[1])):
            cover = (min(bottom, row + 1.0) - max(top, row)) * (min(right, column + 1.0) - max(left, column))
            for channel in range(3):
                panel[row, column, channel] = int(cover * _COLOURS[colour, channel])


@kernel
def _draw_compass(panel: Panel, row: int, yaw: float, compass: SingleRow) -> None:
    """A mark that is in the middle when the target is straight ahead, and that widens as the target nears."""
    if compass[0] == 0 and compass[2] == 0:
        return
    width = panel.shape[1]
    bearing = (math.degrees(math.atan2(-compass[0], compass[2])) - yaw + 180) % 360 - 180
    middle = width * (0.5 + bearing / 360)
    half = width * (0.02 + 0.4 / (4 + math.hypot(compass[0], compass[2])))
    _fill(panel, row, 2 * row, middle - half, middle + half, _COMPASS)


@entry
def _draw(
    panels: Panels,
    item_ids: ShortRows,
    counts: ShortRows,
    vitals: SingleRows,
    look: SingleRows,
    compass: SingleRows,
    levels: Singles,
) -> None:
    _, height, width, _ = panels.shape
    bar = (height + 4) // 5
    for i in range(len(panels)):
        panel = panels[i]
        _fill(panel, 0, bar, 0, min(vitals[i, 0], 20.0) / 20 * (width // 2), _HEALTH)
        _fill(panel, 0, bar, width - vitals[i, 1] / 20 * (width // 2), width, _FOOD)
        _draw_compass(panel, bar, look[i, 0], compass[i])
        read_stock(item_ids[i], counts[i], levels)
        for n in range(LEVELS):
            top = height - levels[n] * (height - 2 * bar)
            _fill(panel, top, height, n * width // LEVELS, (n + 1) * width // LEVELS, n)


def with_panel(obs: Observation) -> Any:
    """The frames of a batch of `pixels` observations, after the panel is drawn over their bottom seventh."""
    frames: Any = obs["pov"]
    count, height, width, _ = frames.shape
    rows = 9 * height // 64
    panels = np.zeros((count, rows, width, 3), np.uint8)
    hud = obs["item_ids"], obs["counts"], obs["vitals"], obs["look"], obs["compass"]
    _draw(panels, *hud, np.empty(LEVELS, np.float32))
    # Frames that a GPU drew are a tensor there.
    frames[:, height - rows :] = panels if isinstance(frames, np.ndarray) else frames.new_tensor(panels)
    return frames
