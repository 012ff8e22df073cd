"""What is launched on the GPU."""

from typing import Any

import numba.cuda

from hewer._jit.cuda_porting import on_device
from hewer.world.render import entities, open_space, shading, stamps
from hewer.world.render.near_faces import NO_TAG

cuda: Any = numba.cuda  # its own annotations do not describe what a kernel sees
TILE = 8
"""The side of a block of threads. A warp is half of one, and its rays stay close together."""
_stretches = on_device(open_space.stretches)
_candidates = on_device(entities.candidates)
_shade = on_device(shading.shade)
_stamped = on_device(stamps.stamped)


def unpack(pools: Any, scenes: Any, places: Any, rows: Any, count: int) -> None:
    """Blocks of threads share out a parcel's first `count` rows. All the arrays are of 8-byte words."""
    for row in range(cuda.blockIdx.x, count, cuda.gridDim.x):
        start = places[row] >> 3
        for n in range(cuda.threadIdx.x, rows.shape[1], cuda.blockDim.x):
            if start >= len(pools):
                scenes[start - len(pools) + n] = rows[row, n]
            elif start >= 0:
                pools[start + n] = rows[row, n]


def shade_pixels(scenes: Any, no_faces: Any, pools: Any, atlases: Any, atlas_rows: Any, images: Any) -> None:
    """A thread to a pixel. No faces are tagged, so every ray walks."""
    column, row, n = cuda.grid(3)
    if row < images.shape[1] and column < images.shape[2]:
        scene = scenes[n]
        atlas = atlases[atlas_rows[n]]
        known = NO_TAG, _stretches(scene.land, scene.camera, row, column, 1)
        crowd = _candidates(scene.crowd, row, column)
        word = _shade(scene, no_faces[0], pools[n, 0], pools[n, 1], atlas, (row, column), known, crowd)
        for k in range(scene.hud.count):
            stamp = scene.hud.stamps[k]
            if stamp.top <= row < stamp.bottom and stamp.left <= column < stamp.right:
                word = _stamped(stamp, atlas, row, column, word)
        for channel in range(3):
            images[n, row, column, channel] = word >> 8 * channel & 255
