"""A sensor whose batches have their `pov` on the GPU."""

import warnings
from functools import cache
from typing import Any

import numpy as np

from hewer.core.errors import HewerError, SetupError
from hewer.core.extras import needing_extra
from hewer.world.gpu import usable
from hewer.world.gpu.staging import pack
from hewer.world.render.atlas import texels
from hewer.world.render.scene import SCENE
from hewer.world.sensors import Batch, Sensor
from hewer.world.state import BAND
from hewer.world.worlds import Worlds

with needing_extra("cuda"):
    import numba_cuda  # noqa: F401
    import torch
    from numba import cuda as _cuda

cuda: Any = _cuda  # its own annotations leave out much of it
_ROWS_A_WORLD, _WHOLE_WORLDS = 12, 8
"""A parcel holds an ordinary step, and so many resets besides. What does not fit follows in more parcels."""
_UNPACKING_BLOCKS = 2048


@cache
def _kernels() -> tuple[Any, Any, Any, int]:
    from hewer.world.gpu import kernels

    return *map(cuda.jit, (kernels.unpack, kernels.shade_pixels, kernels.draw_huds)), kernels.TILE  # type: ignore[return-value]


def _launches(count: int, size: tuple[int, int], simulated: bool) -> tuple[Any, Any, Any]:
    """The kernels that unpack, shade and draw the HUDs, each with its grid for a batch."""
    (unpack, shade, draw_huds, tile), (height, width) = _kernels(), size
    with warnings.catch_warnings():
        # A small batch cannot fill a GPU, and Numba would say so of each grid.
        warnings.filterwarnings("ignore", "(?s).*Grid size")
        return (
            unpack[(1, 1) if simulated else (_UNPACKING_BLOCKS, 128)],
            shade[(-(-width // tile), -(-height // tile), count), (tile, tile, 1)],
            draw_huds[count, 2 if simulated else 32],
        )


class GpuSensor(Sensor):
    """Under Numba's CUDA simulator the frames are CPU tensors. A single `observe` is still drawn on the CPU."""

    def __init__(self, worlds: Worlds, mode: str, size: tuple[int, int]) -> None:
        super().__init__(worlds, mode, size)
        self._simulated = bool(cuda.config.ENABLE_CUDASIM)
        if "pov" not in self.space.spaces:
            raise HewerError(f"a GPU draws colour frames, and obs={mode} has none; leave device out")
        if not self._simulated and not usable():
            raise SetupError("device='cuda' needs an NVIDIA GPU and a CUDA build of PyTorch, and one is missing")
        self._device, count, pool = "cpu" if self._simulated else "cuda", worlds.count, worlds.lands[0].pool.size
        rows = _ROWS_A_WORLD * count + _WHOLE_WORLDS * pool // BAND
        shapes = (rows,), (rows, BAND // 8)
        self._ours = [torch.empty(shape, dtype=torch.int64, pin_memory=not self._simulated) for shape in shapes]
        self._theirs = [part.new_empty(part.shape, device=self._device) for part in self._ours]
        self._parcel = np.zeros(1, np.int64), self._ours[0].numpy(), self._ours[1].numpy().view(np.uint8).ravel()
        self._packed = np.zeros(count, np.uint8)
        self._sent = None if self._simulated else torch.cuda.Event()
        pools, scenes = (
            torch.zeros(shape, dtype=torch.uint8, device=self._device)
            for shape in ((count, 2, pool // 2), (count + 1) * SCENE.itemsize)
        )
        words = [part.view(-1).view(torch.int64) for part in (pools, scenes)]
        self._unpacking = [self._shared(part) for part in (*words, *self._theirs)]
        self._pools, self._scenes = self._shared(pools), self._shared(scenes).view(SCENE)
        self._atlas = cuda.to_device(texels())
        self._unpack, self._shade, self._draw_huds = _launches(count, self.size, self._simulated)
        self.uploaded = 0
        """Bytes of scenes, blocks and light, so far."""

    def _shared(self, tensor: torch.Tensor) -> Any:
        """Both libraries work on the default stream, so each waits for the other's work without being told."""
        return tensor.numpy() if self._simulated else cuda.as_cuda_array(tensor, sync=False)

    def _new_images(self, rows: int) -> dict[str, np.ndarray]:
        return {}

    def fill(self, batch: Batch, first: int = 0, last: int | None = None) -> None:
        super().fill(batch, first, last)
        self._pack(first, self.worlds.count if last is None else last)

    def _pack(self, first: int, last: int) -> None:
        pack(self.worlds.data, (first, last), self.size, np.empty(2, SCENE), self._parcel, self._packed)

    def _send(self) -> None:
        claimed, places, _ = self._parcel
        rows, claimed[0] = min(int(claimed[0]), len(places)), 0
        self.uploaded += rows * BAND
        for ours, theirs in zip(self._ours, self._theirs, strict=True):
            theirs[:rows].copy_(ours[:rows], non_blocking=True)
        if self._sent:
            self._sent.record()
        self._unpack(*self._unpacking, rows)

    def _wait_for_the_parcel(self) -> None:
        if self._sent:
            self._sent.synchronize()

    def finish(self, batch: Batch) -> None:
        count = self.worlds.count
        self._send()
        while not self._packed.all():
            self._wait_for_the_parcel()
            self._pack(0, count)
            self._send()
        frames = torch.empty((count, *self.size, 3), dtype=torch.uint8, device=self._device)
        images = self._shared(frames)
        self._shade(self._scenes, self._pools, self._atlas, images)
        self._draw_huds(self._scenes, self._atlas, images)
        batch["pov"] = frames  # type: ignore[assignment]
        self._wait_for_the_parcel()
        self._packed[:] = False

    def wait(self) -> None:
        cuda.synchronize()
