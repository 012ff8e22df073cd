"""Draws whole colour frames on the CPU: sets the scene for a player, shades each tile, and lays the HUD on top."""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Bytes, Words, entry, kernel
from hewer._jit.intrinsics import bytes_at
from hewer._jit.simd import LANES, lane, load
from hewer.world.chunks.grid import cells, lights
from hewer.world.render.daylight import Styles
from hewer.world.render.entities import candidates
from hewer.world.render.models import ATLAS_SIZE
from hewer.world.render.near_faces import NEAR, Near, new_tags, tag_faces, tags_of
from hewer.world.render.open_space import stretches
from hewer.world.render.overlay import draw_overlay
from hewer.world.render.scene import SCENE, Scene, set_scene
from hewer.world.render.shading import shade
from hewer.world.render.tiling import PATCH, TILE, put_tile, square
from hewer.world.sensors.state_kernels import Span
from hewer.world.state import WorldArray

Images: TypeAlias = Annotated[Any, numba.uint8[:, :, :, ::1]]
_SCRATCH = np.dtype([("scene", SCENE), ("near", NEAR)], align=True)
Scratch = tuple[Annotated[Any, numba.from_dtype(_SCRATCH)[::1]], Words]


def new_scratch(size: tuple[int, int]) -> Scratch:
    """What `draw` works in."""
    return np.empty(1, _SCRATCH), new_tags(size)


@kernel
def _shade_patch(
    scene: Scene, near: Near, tags: Words, pool: Bytes, lit: Bytes, atlas: Words, image: Bytes, top: int, left: int
) -> None:
    camera = scene.camera
    tops, lefts = square(top, left, TILE)
    first, last = stretches(scene.land, camera, tops, lefts, TILE)
    for n in range(LANES):
        row = top + TILE * (n >> 2)
        column = left + TILE * (n & 3)
        if row < camera.height and column < camera.width:
            known = load(tags, tags_of(near, row, column)), (lane(first, n), lane(last, n))
            words = shade(
                scene, near, pool, lit, atlas, square(row, column, 1), known, candidates(scene.crowd, row, column)
            )
            put_tile(image, camera, row, column, words, 3)


@entry
def draw(worlds: WorldArray, span: Span, styles: Styles, scratch: Scratch, images: Images, behind: float) -> None:
    """Draw some players' frames, one after the other, into `images`. `styles` has a row for each world."""
    players, first, last, base = span
    _, height, width, _ = images.shape
    scene = scratch[0][0].scene
    near = scratch[0][0].near
    tags = scratch[1]
    for viewer in range(first, last):
        w = worlds[viewer // players]
        image = images[viewer - base]
        style = styles[viewer // players]
        set_scene(scene, w, viewer % players, style, height, width, behind)
        atlas = bytes_at(style.atlas, 4 * ATLAS_SIZE).view(np.int32)
        tag_faces(near, scene.camera, cells(w), tags, scene.land.close)
        for top in range(0, height, PATCH):
            for left in range(0, width, PATCH):
                _shade_patch(
                    scene, near, tags, cells(w), lights(w), atlas, bytes_at(image.ctypes.data, image.size), top, left
                )
        if behind == 0:
            draw_overlay(image, atlas, scene)
