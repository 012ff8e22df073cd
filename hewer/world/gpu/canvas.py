"""A GPU's copy of some worlds, and the drawing of their frames.

The copy is kept up to date by a *parcel*: a buffer in pinned memory that the CPU's threads fill, and that is then sent.
"""

import warnings
from functools import cache
from typing import Any

import numpy as np
import torch
from numba import cuda as _cuda

from hewer.world.gpu.atlases import Atlases
from hewer.world.gpu.staging import pack
from hewer.world.render.near_faces import NEAR
from hewer.world.render.scene import SCENE
from hewer.world.state import BAND

cuda: Any = _cuda  # its own annotations leave out much of it
SIMULATED = bool(cuda.config.ENABLE_CUDASIM)
DEVICE = "cpu" if SIMULATED else "cuda"
_ROWS_A_WORLD = 12
_WHOLE_WORLDS = 8
"""A parcel holds an ordinary step, and so many resets besides. What does not fit follows in more parcels."""
_UNPACKING_BLOCKS = 2048
# The simulator keeps a launch's grid in the kernel, so there two canvases cannot share one.
_compiled = cuda.jit if SIMULATED else cache(cuda.jit)


def _launches(count: int, size: tuple[int, int]) -> tuple[Any, Any]:
    """The kernels that unpack and shade, each with its grid for so many worlds."""
    from hewer.world.gpu import kernels  # importing it compiles for the GPU in use

    unpack, shade = map(_compiled, (kernels.unpack, kernels.shade_pixels))
    height, width = size
    tile = kernels.TILE
    with warnings.catch_warnings():
        # A small batch cannot fill a GPU, and Numba would say so of each grid.
        warnings.filterwarnings("ignore", "(?s).*Grid size")
        return (
            unpack[(1, 1) if SIMULATED else (_UNPACKING_BLOCKS, 128)],
            shade[(-(-width // tile), -(-height // tile), count), (tile, tile, 1)],
        )


def _shared(tensor: torch.Tensor) -> Any:
    """Both libraries work on the default stream, so each waits for the other's work without being told."""
    return tensor.numpy() if SIMULATED else cuda.as_cuda_array(tensor, sync=False)


class Canvas:
    """A frame of each world takes one `begin`, a `pack` of every world from any thread, and one `draw`.

    Args:
        worlds: the worlds' records.
        styles: their rows of `STYLE`, which must be up to date when they are packed.
        pool: the bytes of a world's blocks and light.
        size: a frame's height and width.
    """

    def __init__(self, worlds: np.ndarray, styles: np.ndarray, pool: int, size: tuple[int, int]) -> None:
        self._worlds = worlds
        self._styles = styles
        self._size = size
        count = len(worlds)
        rows = _ROWS_A_WORLD * count + _WHOLE_WORLDS * pool // BAND
        shapes = (rows,), (rows, BAND // 8)
        self._on_cpu = [torch.empty(shape, dtype=torch.int64, pin_memory=not SIMULATED) for shape in shapes]
        self._on_gpu = [part.new_empty(part.shape, device=DEVICE) for part in self._on_cpu]
        self._parcel = np.zeros(1, np.int64), self._on_cpu[0].numpy(), self._on_cpu[1].numpy().view(np.uint8).ravel()
        self._packed = np.zeros(count, np.uint8)
        self._sent = None if SIMULATED else torch.cuda.Event()
        pools = torch.zeros((count, 2, pool // 2), dtype=torch.uint8, device=DEVICE)
        scenes = torch.zeros(count * SCENE.itemsize, dtype=torch.uint8, device=DEVICE)
        words = [part.view(-1).view(torch.int64) for part in (pools, scenes)]
        self._unpacking = [_shared(part) for part in (*words, *self._on_gpu)]
        self._pools = _shared(pools)
        self._scenes = _shared(scenes).view(SCENE)
        self._no_faces = _shared(torch.zeros(NEAR.itemsize, dtype=torch.uint8, device=DEVICE)).view(NEAR)
        self._atlases = Atlases(count, DEVICE)
        self._unpack, self._shade = _launches(count, size)
        self.uploaded = 0
        """Bytes of scenes, blocks and light, so far."""

    def begin(self) -> None:
        """Empty the parcel."""
        if self._parcel[0][0]:  # a step was cut short, and the blocks that it packed are still owed
            self._send()
        self._wait_for_the_parcel()
        self._packed[:] = False

    def pack(self, first: int, last: int) -> None:
        """Add worlds `first` to `last` (excluded) to the parcel, as far as they fit."""
        pack(self._worlds, self._styles, (first, last), self._size, np.empty(1, SCENE), self._parcel, self._packed)

    def draw(self, frames: torch.Tensor, atlases: list[np.ndarray]) -> None:
        """Start to draw into `frames`, with each world's atlas. It returns before the GPU has finished."""
        self._send()
        while not self._packed.all():
            self._wait_for_the_parcel()
            self.pack(0, len(self._worlds))
            self._send()
        if self._atlases.update(atlases):
            self._textures = _shared(self._atlases.table), _shared(self._atlases.rows)
        images = _shared(frames)
        self._shade(self._scenes, self._no_faces, self._pools, *self._textures, images)

    def _send(self) -> None:
        claimed, places, _ = self._parcel
        rows = min(int(claimed[0]), len(places))
        for on_cpu, on_gpu in zip(self._on_cpu, self._on_gpu, strict=True):
            on_gpu[:rows].copy_(on_cpu[:rows], non_blocking=True)
        if self._sent:
            self._sent.record()
        self._unpack(*self._unpacking, rows)
        claimed[0] = 0
        self.uploaded += rows * BAND

    def _wait_for_the_parcel(self) -> None:
        if self._sent:
            self._sent.synchronize()
