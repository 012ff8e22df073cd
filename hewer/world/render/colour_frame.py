"""Draws whole colour frames on the CPU: sets the scene for a player, shades each tile, and lays the HUD on top."""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Bytes, Words, entry, kernel
from hewer._jit.simd import LANES, lane, lane_numbers
from hewer.world.chunks.grid import cells, lights
from hewer.world.render.entities import crowded
from hewer.world.render.overlay import Image, draw_overlay
from hewer.world.render.scene import Scene, Scenes, set_scene
from hewer.world.render.shading import shade
from hewer.world.sensors.state_kernels import Span
from hewer.world.state import WorldArray

Images: TypeAlias = Annotated[Any, numba.uint8[:, :, :, ::1]]
_WIDE, _HIGH = 4, LANES // 4
"""A tile's sides. The rays of a square stay closer together than those of a row."""


@kernel
def _shade(scene: Scene, pool: Bytes, lit: Bytes, atlas: Words, image: Image) -> None:
    height, width, _ = image.shape
    for top in range(0, height, _HIGH):
        bottom = min(top + _HIGH, height) - 1
        row = min(top + (lane_numbers() >> 2), bottom)
        for left in range(0, width, _WIDE):
            right = min(left + _WIDE, width) - 1
            column = min(left + (lane_numbers() & 3), right)
            words = shade(scene, pool, lit, atlas, row, column, crowded(scene.crowd, top, bottom, left, right))
            for down in range(_HIGH):
                for across in range(_WIDE):
                    word = lane(words, _WIDE * down + across)
                    y, x = np.uint64(min(top + down, bottom)), np.uint64(min(left + across, right))
                    image[y, x, 0], image[y, x, 1], image[y, x, 2] = word, word >> 8, word >> 16


@entry
def draw(worlds: WorldArray, span: Span, scenes: Scenes, atlas: Words, images: Images, behind: float) -> None:
    (players, first, last, base), scene = span, scenes[0]
    for viewer in range(first, last):
        w, image = worlds[viewer // players], images[viewer - base]
        set_scene(scene, w, viewer % players, image.shape[0], image.shape[1], behind)
        _shade(scene, cells(w), lights(w), atlas, image)
        if behind == 0:
            draw_overlay(image, atlas, scene)
