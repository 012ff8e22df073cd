"""Draws whole colour frames on the CPU: sets the scene for a player, shades each tile, and lays the HUD on top."""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Bytes, Words, entry, kernel
from hewer._jit.intrinsics import bytes_at
from hewer._jit.simd import LANES, lane, load, store
from hewer.world.chunks.grid import cells, lights
from hewer.world.render.daylight import Styles
from hewer.world.render.entities import candidates
from hewer.world.render.models import ATLAS_SIZE
from hewer.world.render.near_faces import NEAR, Near, tag_faces
from hewer.world.render.open_space import stretches
from hewer.world.render.scene import SCENE, Scene, set_scene
from hewer.world.render.shading import shade
from hewer.world.render.stamps import stamped
from hewer.world.render.tiling import PATCH, TILE, new_words, put_tile, square, tile_at
from hewer.world.sensors.state_kernels import Span
from hewer.world.state import WorldArray

Images: TypeAlias = Annotated[Any, numba.uint8[:, :, :, ::1]]
_SCRATCH = np.dtype([("scene", SCENE), ("near", NEAR)], align=True)
Scratch = tuple[Annotated[Any, numba.from_dtype(_SCRATCH)[::1]], Words]


def new_scratch(size: tuple[int, int]) -> Scratch:
    """What `draw` works in."""
    return np.empty(1, _SCRATCH), new_words(size)


@kernel
def _shade_patch(
    scene: Scene, near: Near, pool: Bytes, lit: Bytes, atlas: Words, words: Words, top: int, left: int
) -> None:
    """Replace a patch's tags with its colours."""
    camera = scene.camera
    tops, lefts = square(top, left, TILE)
    first, last = stretches(scene.land, camera, tops, lefts, TILE)
    for n in range(LANES):
        row = top + TILE * (n >> 2)
        column = left + TILE * (n & 3)
        if row < camera.height and column < camera.width:
            at = tile_at(camera, row, column)
            known = load(words, at), (lane(first, n), lane(last, n))
            crowd = candidates(scene.crowd, row, column)
            store(words, at, shade(scene, near, pool, lit, atlas, square(row, column, 1), known, crowd))


@kernel
def _finish(scene: Scene, atlas: Words, words: Words, image: Bytes) -> None:
    """Lay the HUD over the colours, and write them out as rows of bytes."""
    camera = scene.camera
    for n in range(scene.hud.count):
        stamp = scene.hud.stamps[n]
        for top in range(stamp.top & -TILE, stamp.bottom, TILE):
            for left in range(stamp.left & -TILE, stamp.right, TILE):
                rows, columns = square(top, left, 1)
                at = tile_at(camera, top, left)
                store(words, at, stamped(stamp, atlas, rows, columns, load(words, at)))
    for top in range(0, camera.height, TILE):
        for left in range(0, camera.width, TILE):
            put_tile(image, camera, top, left, load(words, tile_at(camera, top, left)), 3)


@entry
def draw(worlds: WorldArray, span: Span, styles: Styles, scratch: Scratch, images: Images, behind: float) -> None:
    """Draw some players' frames into `images`. `styles` has a row for each world."""
    players, first, last, base = span
    _, height, width, _ = images.shape
    scene = scratch[0][0].scene
    near = scratch[0][0].near
    words = scratch[1]
    for viewer in range(first, last):
        w = worlds[viewer // players]
        style = styles[viewer // players]
        atlas = bytes_at(style.atlas, 4 * ATLAS_SIZE).view(np.int32)
        set_scene(scene, w, viewer % players, style, height, width, behind)
        tag_faces(near, scene.camera, cells(w), words, scene.land.close)
        for top in range(0, height, PATCH):
            for left in range(0, width, PATCH):
                _shade_patch(scene, near, cells(w), lights(w), atlas, words, top, left)
        image = images[viewer - base]
        _finish(scene, atlas, words, bytes_at(image.ctypes.data, image.size))
