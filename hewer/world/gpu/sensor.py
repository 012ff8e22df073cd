"""A sensor whose batches have their `pov` on the GPU."""

from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np

from hewer.core.errors import HewerError, SetupError
from hewer.runtime.extras import needing_extra
from hewer.world.gpu import usable
from hewer.world.sensors.sensor import Batch, Sensor
from hewer.world.worlds import Worlds

with needing_extra("cuda"):
    import numba_cuda  # noqa: F401
    import torch

    from hewer.world.gpu.canvas import DEVICE, SIMULATED, Canvas, cuda

_MOST_GROUPS = 4
_SMALLEST_GROUP = 256


class GpuSensor(Sensor):
    """Draws a batch in groups of worlds, so that the GPU works on one group while the CPU still ticks the next.

    Under Numba's CUDA simulator the frames are CPU tensors. A single `observe` is still drawn on the CPU.
    """

    def __init__(self, worlds: Worlds, mode: str, size: tuple[int, int]) -> None:
        super().__init__(worlds, mode, size)
        if "pov" not in self.space.spaces:
            raise HewerError(f"a GPU draws colour frames, and obs={mode} has none; leave device out")
        if not SIMULATED and not usable():
            raise SetupError("device='cuda' needs an NVIDIA GPU and a CUDA build of PyTorch, and one is missing")
        groups = min(max(worlds.count // _SMALLEST_GROUP, 1), _MOST_GROUPS)
        pool = worlds.lands[0].pool.size
        self._groups = list(pairwise(worlds.count * n // groups for n in range(groups + 1)))
        styles = self._styles.rows(0, worlds.count)
        self._canvases = [
            Canvas(worlds.data[start:end], styles[start:end], pool, self.size) for start, end in self._groups
        ]
        self._counting = Lock()

    @property
    def uploaded(self) -> int:
        """Bytes of scenes, blocks and light, so far."""
        return sum(canvas.uploaded for canvas in self._canvases)

    def _new_images(self, rows: int) -> dict[str, np.ndarray]:
        return {}

    def allocate(self) -> Batch:
        for canvas in self._canvases:
            canvas.begin()
        self._unfilled = [end - start for start, end in self._groups]
        self._frames: Any = torch.empty((self.worlds.count, *self.size, 3), dtype=torch.uint8, device=DEVICE)
        return super().allocate()

    def fill(self, batch: Batch, first: int = 0, last: int | None = None) -> None:
        """The thread that fills a group's last worlds also has the group drawn."""
        last = self.worlds.count if last is None else last
        super().fill(batch, first, last)
        self._styles.rows(first, last)
        for n, (start, end) in enumerate(self._groups):
            if first < end and start < last:
                low = max(first, start)
                high = min(last, end)
                self._canvases[n].pack(low - start, high - start)
                with self._counting:
                    self._unfilled[n] -= high - low
                    complete = self._unfilled[n] == 0
                if complete:
                    self._canvases[n].draw(self._frames[start:end], self._styles.atlases[start:end])

    def finish(self, batch: Batch) -> None:
        batch["pov"] = self._frames

    def wait(self) -> None:
        cuda.synchronize()
