"""Without a GPU, the kernels are compiled to PTX and run under Numba's CUDA simulator."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

from hewer.core.action import ATTACK
from hewer.core.errors import HewerError
from hewer.eval.speed.checking import share_unlike
from hewer.world import gpu
from hewer.world.gpu.staging import LAYER, catch_up
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds
from tests.stage import at, box, meadow

THINGS = ("glass", "oak_fence", "torch", "poppy", "chest")
SCENE = {
    "scene": [
        *meadow(20),
        box((-2, 62, 1), (0, 63, 2), "water"),
        *(at((n - 2, 64, 3), b) for n, b in enumerate(THINGS)),
    ],
    "pos": [0.5, 64, 0.5],
    "pitch": 10,
    "entities": [{"type": "cow", "pos": [1.5, 64, 5]}],
    "inventory": {"iron_axe": 1, "dirt": 20},
    "time": 15_000,
}


def test_the_kernels_compile_to_ptx(monkeypatch):
    import numba
    from numba import cuda

    # A device function is compiled for the GPU in use, which is all that is asked of that GPU.
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=(9, 0)))
    from hewer.world.gpu import kernels
    from hewer.world.render.scene import SCENE

    scenes, atlas, images = numba.from_dtype(SCENE)[::1], numba.int32[::1], numba.uint8[:, :, :, ::1]
    for kernel, arguments in (
        (kernels.scatter, (numba.int32[::1], numba.int64[::1], numba.int32[:, ::1])),
        (kernels.shade_pixels, (scenes, numba.uint8[:, :, ::1], atlas, images)),
        (kernels.draw_huds, (scenes, atlas, images)),
    ):
        assert ".entry" in cuda.compile_ptx(kernel, arguments, cc=(9, 0))[0]


def test_simulated_frames_are_the_cpu_s():
    script = "from tests.world.test_gpu import *; print(share_unlike(1, 22, 0, **SCENE), share_unlike(2, 8, 1, 70))"
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert max(map(float, done.stdout.split())) <= 0.02


def test_only_what_has_changed_is_sent_and_the_copy_stays_true():
    worlds = Worlds()
    worlds.reset(0, 1_000_000, Setup.parse({"inventory": {"iron_shovel": 1}, "pitch": 60}))
    pool = worlds.lands[0].pool
    copy, layers, sent = np.zeros(pool.size, np.uint8), np.empty(pool.size // LAYER, np.int64), []
    for tick in range(400):
        sent.append(catch_up(worlds.data, 0, copy, layers))
        assert np.array_equal(copy, pool.ravel())
        worlds.actions[0, 0] = ATTACK if tick < 100 else 0
        worlds.data[0]["bodies"][0]["x"] += 16 * (tick in (200, 300))
        worlds.step()
    assert sent.count(0) > 350 and 0 < max(sent[1:100]) < 30 and 500 < max(sent[200:]) < sent[0] / 3


def test_without_a_gpu_or_without_frames_it_says_so():
    with pytest.raises(HewerError, match="obs=state has none"):
        gym.make_vec("hewer/Sandbox-v0", 2, obs="state", device="cuda")
    if not gpu.usable():
        with pytest.raises(HewerError, match="needs an NVIDIA GPU"):
            gym.make_vec("hewer/Sandbox-v0", 2, device="cuda")


@pytest.mark.gpu
def test_a_real_gpu_s_frames_are_the_cpu_s():
    if not gpu.usable():
        pytest.skip("there is no GPU")
    assert share_unlike(16, 64, 400) <= 0.01 and share_unlike(2, (90, 160), 5, **SCENE) <= 0.01
    assert gym.make_vec("hewer/Sandbox-v0", 2, device="cuda").reset(seed=0)[0]["pov"].is_cuda
