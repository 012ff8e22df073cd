"""A sensor whose batches have their `pov` on the GPU."""

from functools import cache
from typing import Any

import numpy as np

from hewer.core.errors import HewerError, SetupError
from hewer.core.extras import needing_extra
from hewer.world.gpu import usable
from hewer.world.gpu.staging import LAYER, catch_up, set_scenes
from hewer.world.render.atlas import texels
from hewer.world.render.figures import FIGURE
from hewer.world.render.scene import SCENE
from hewer.world.sensors import Batch, Sensor
from hewer.world.state import MAX_ENTITIES
from hewer.world.worlds import Worlds

with needing_extra("cuda"):
    import numba_cuda  # noqa: F401
    import torch
    from numba import cuda

_SCENE_HEAD = SCENE.itemsize - MAX_ENTITIES * FIGURE.itemsize


@cache
def _kernels() -> tuple[Any, Any, Any, int]:
    from hewer.world.gpu import kernels

    return *map(cuda.jit, (kernels.scatter, kernels.shade_pixels, kernels.draw_huds)), kernels.TILE  # type: ignore[return-value]


class GpuSensor(Sensor):
    """Under Numba's CUDA simulator the frames are CPU tensors. A single `observe` is still drawn on the CPU."""

    def __init__(self, worlds: Worlds, mode: str, size: tuple[int, int]) -> None:
        super().__init__(worlds, mode, size)
        self._simulated = bool(cuda.config.ENABLE_CUDASIM)  # type: ignore[attr-defined]
        if "pov" not in self.space.spaces:
            raise HewerError(f"a GPU draws colour frames, and obs={mode} has none; leave device out")
        if not self._simulated and not usable():
            raise SetupError("device='cuda' needs an NVIDIA GPU and a CUDA build of PyTorch, and one is missing")
        self._scenes = np.zeros(worlds.count, SCENE)
        self._sent = np.zeros((worlds.count, worlds.lands[0].pool.size), np.uint8)
        """What the GPU holds."""
        self._changes: list[tuple[np.ndarray, np.ndarray]] = []
        self._pools = cuda.to_device(self._sent.reshape(worlds.count, 2, -1))
        self._their_scenes, self._atlas = cuda.to_device(self._scenes), cuda.to_device(texels())
        self.uploaded = 0
        """Bytes of blocks and light, so far."""

    def allocate(self) -> Batch:
        batch = super().allocate()
        del batch["pov"]
        return batch

    def fill(self, batch: Batch, first: int = 0, last: int | None = None) -> None:
        super().fill(batch, first, last)
        data, last = self.worlds.data, self.worlds.count if last is None else last
        set_scenes(data, first, last, self._scenes, *self.size)
        for i in (first + np.flatnonzero(data["stirred"][first:last].any(axis=1))).tolist():
            sent = self._sent[i]
            layers = np.empty(len(sent) // LAYER, np.int64)
            if len(layers := layers[: catch_up(data, i, sent, layers)]):
                self._changes.append(((i * len(sent) + layers * LAYER) // 4, sent.reshape(-1, LAYER)[layers]))

    def _send(self, target: Any, starts: np.ndarray, rows: np.ndarray) -> None:
        words = target.reshape(-1).view(np.int32)
        starts, rows = cuda.to_device(starts), cuda.to_device(rows.view(np.int32))
        _kernels()[0][len(rows), 1 if self._simulated else 64](words, starts, rows)

    def finish(self, batch: Batch) -> None:
        (_, shade, draw_huds, tile), (height, width), count = _kernels(), self.size, self.worlds.count
        if self._changes:
            starts, rows = map(np.concatenate, zip(*self._changes, strict=True))
            self._changes, self.uploaded = [], self.uploaded + rows.nbytes
            self._send(self._pools, starts, rows)
        used = _SCENE_HEAD + int(self._scenes["crowd"]["count"].max()) * FIGURE.itemsize
        heads = np.ascontiguousarray(self._scenes.view(np.uint8).reshape(count, -1)[:, :used])
        self._send(self._their_scenes, np.arange(count) * (SCENE.itemsize // 4), heads)
        frames = torch.empty((count, height, width, 3), dtype=torch.uint8, device="cpu" if self._simulated else "cuda")
        # Both libraries work on the default stream, so torch's next operation waits for these.
        images = frames.numpy() if self._simulated else cuda.as_cuda_array(frames, sync=False)
        grid = (-(-width // tile), -(-height // tile), count)
        shade[grid, (tile, tile, 1)](self._their_scenes, self._pools, self._atlas, images)
        draw_huds[-(-count // 32), 32](self._their_scenes, self._atlas, images)
        batch["pov"] = frames  # type: ignore[assignment]

    def wait(self) -> None:
        cuda.synchronize()
