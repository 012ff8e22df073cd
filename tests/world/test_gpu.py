"""Without a GPU, the kernels are compiled to PTX, run on the CPU, and run under Numba's CUDA simulator."""

import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pytest

from hewer.bench.gpu_check import TOLERANCE, share_unlike
from hewer.bench.workloads import wander
from hewer.core.action import ATTACK, HOTBAR_1, USE
from hewer.core.errors import HewerError
from hewer.world import gpu
from hewer.world.gpu.staging import pack
from hewer.world.render import frame
from hewer.world.render.look import Look
from hewer.world.render.near_faces import NEAR
from hewer.world.render.scene import SCENE as RECORD
from hewer.world.render.styles import Styles
from hewer.world.setup import Setup
from hewer.world.state import BAND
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
FENCES = {"scene": [*meadow(20), box((-2, 64, 2), (2, 64, 2), "oak_fence")], "pos": [0.5, 64, 0.5], "pitch": 30}
HERD = {
    "scene": meadow(20),
    "pos": [0.5, 64, 0.5],
    "pitch": 15,
    "entities": [{"type": "pig", "pos": [n % 8 - 3.5, 64, 11 - n // 8]} for n in range(64)],
}
VIEWS = {
    "things": SCENE,
    "fences": FENCES,
    "a herd": HERD,
    "dusk": {"time": 12_500, "pitch": -10, "yaw": 90, "inventory": {"dirt": 30}},
    "stars": {"time": 18_000, "pitch": -40},
    "far out": {"pos": [2_000_000.5, 90, -2_000_000.5], "pitch": 30},
    "under water": {"scene": [*meadow(20), box((-9, 58, -9), (9, 63, 9), "water")], "pos": [0.5, 59, 0.5]},
}


@pytest.fixture
def a_gpu(monkeypatch):
    """The machine's own, or else the CPU, running the code that was compiled for one."""
    from hewer.world.gpu import canvas, sensor
    from tests.world.cuda_on_cpu import DeviceArray, Kernel

    monkeypatch.setattr(sensor, "_SMALLEST_GROUP", 2)
    if gpu.usable():
        return
    card = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: card)
    monkeypatch.setattr(canvas.cuda, "to_device", lambda array: array.view(DeviceArray))
    monkeypatch.setattr(canvas, "_compiled", Kernel)
    for module in (canvas, sensor):
        monkeypatch.setattr(module, "SIMULATED", True)
        monkeypatch.setattr(module, "DEVICE", "cpu")


@pytest.mark.parametrize("view", VIEWS)
def test_the_compiled_code_draws_what_the_cpu_does(view, a_gpu):
    assert share_unlike(1, (72, 128), 1, **VIEWS[view]) <= 0.002


def test_a_large_frame_has_the_cpu_s_stars(a_gpu):
    assert share_unlike(1, (400, 64), 0, **VIEWS["stars"]) <= 0.001


def test_the_compiled_code_keeps_up_with_groups_of_players_who_run_and_dig(a_gpu):
    assert share_unlike(5, 32, 10, 35) <= 0.002


def assert_each_is_its_world_s(frames, envs):
    expected = np.stack(
        [frame(envs.worlds, i, 0, frames.shape[1], envs._sensor.look_of(i)) for i in range(envs.num_envs)]
    )
    unlike = np.abs(expected.astype(int) - frames.cpu().numpy()).max(axis=3) > TOLERANCE
    assert unlike.mean(axis=(1, 2)).max() <= 0.03


def test_threads_whose_shares_cross_groups_draw_every_world_through_its_resets(a_gpu):
    count = 601 if gpu.usable() else 41
    envs = gym.make_vec("hewer/Treechop-v0", count, size=16, device="cuda", threads=3, max_ticks=3)
    assert_each_is_its_world_s(envs.reset(seed=1_000_000)[0]["pov"], envs)
    for action in wander(10)[:5]:
        assert_each_is_its_world_s(envs.step(np.tile(action, (count, 1)))[0]["pov"], envs)


def test_each_world_has_its_own_look_and_may_change_it(a_gpu):
    envs = gym.make_vec("hewer/Sandbox-v0", 5, size=24, device="cuda", threads=1)
    envs.reset(seed=1_000_000)
    looks = [Look(), Look(hue=120, fog=0.3), Look(saturation=0, light=0.5)]
    for turn, action in enumerate(wander(10)[:3]):
        for i in range(5):
            envs._sensor.set_look(i, looks[(i * turn + 1) % 3])
        assert_each_is_its_world_s(envs.step(np.tile(action, (5, 1)))[0]["pov"], envs)


def test_a_step_that_is_interrupted_loses_no_blocks(a_gpu, monkeypatch):
    envs = gym.make_vec("hewer/Sandbox-v0", 2, size=32, device="cuda", threads=1)
    envs.reset(seed=1_000_000)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hewer.world.gpu.canvas.Canvas.draw", Mock(side_effect=KeyboardInterrupt))
        envs.reset(seed=1_000_002)
    assert_each_is_its_world_s(envs.step(np.stack(wander(10)[:2]))[0]["pov"], envs)


def test_the_kernels_assemble_and_shade_in_32_bits(a_gpu):
    import numba
    from cuda.bindings import nvjitlink
    from numba import cuda

    from hewer.world.gpu import kernels

    scenes, images = numba.from_dtype(RECORD)[::1], numba.uint8[:, :, :, ::1]
    atlases = numba.int32[:, ::1], numba.int32[::1]
    for kernel, arguments in (
        (kernels.unpack, (*[numba.int64[::1]] * 3, numba.int64[:, ::1], numba.int64)),
        (kernels.shade_pixels, (scenes, numba.from_dtype(NEAR)[::1], numba.uint8[:, :, ::1], *atlases, images)),
    ):
        ptx = cuda.compile_ptx(kernel, arguments, cc=(9, 0))[0]
        if kernel is kernels.shade_pixels:
            widths = re.findall(r"\b(?:add|sub|mul|fma|div|rcp|sqrt|min|max|abs)[.\w]*\.f(\d+)\s", ptx)
            assert set(widths) == {"32"}
        # Only the assembler knows a GPU's limits, such as that on constant memory.
        linker = nvjitlink.create(1, ["-arch=sm_90"])
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, ptx.encode(), len(ptx), kernel.__name__)
        nvjitlink.complete(linker)
        assert nvjitlink.get_linked_cubin_size(linker) > 0
        nvjitlink.destroy(linker)


def test_simulated_frames_are_the_cpu_s():
    script = "from tests.world.test_gpu import *; print(share_unlike(1, 22, 0, **SCENE), share_unlike(2, 8, 1, 70))"
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert max(map(float, done.stdout.split())) <= 0.02


def deliver(worlds, copy, rows):
    """Packs every world, in parcels of so many rows, into a copy of their pools. Returns the bands and parcels sent."""
    styles = Styles(worlds.count)
    packed, bands, parcels = np.zeros(worlds.count, np.uint8), 0, 0
    while not packed.all():
        claimed, places, cargo = parcel = np.zeros(1, np.int64), np.empty(rows, np.int64), np.empty(rows * BAND, "u1")
        pack(worlds.data, styles.rows(0, worlds.count), (0, worlds.count), (8, 8), np.empty(1, RECORD), parcel, packed)
        for place, row in zip(places[: claimed[0]], cargo.reshape(rows, BAND), strict=False):
            if 0 <= place < copy.size:
                copy.ravel()[place : place + BAND], bands = row, bands + 1
        parcels += 1
    return bands, parcels


def test_only_what_has_changed_is_sent_and_the_copy_stays_true():
    worlds, sent = Worlds(2), []
    for i in range(2):
        worlds.reset(i, 1_000_000 + i, Setup.parse({"inventory": {"iron_shovel": 1, "torch": 9}, "pitch": 45}))
    copy = np.zeros((2, *worlds.lands[0].pool.shape), np.uint8)
    assert deliver(worlds, copy, 2000) == (copy.size // BAND, 2)
    for tick in range(400):
        worlds.actions[:, 0] = HOTBAR_1 << 1 | USE if tick < 10 else HOTBAR_1 | ATTACK if tick < 100 else 0
        worlds.data["bodies"]["x"][:, 0] += 16 * (tick in (200, 300))
        worlds.step()
        sent.append(deliver(worlds, copy, 2000)[0])
        assert all(np.array_equal(copy[i], worlds.lands[i].pool) for i in range(2))
    assert sent.count(0) > 350 and max(sent[:10]) > 4 and 0 < max(sent[11:200]) < 50
    assert 200 < max(sent[200:]) < copy.size // BAND / 3


def test_without_a_gpu_or_without_frames_it_says_so():
    with pytest.raises(HewerError, match="obs=state has none"):
        gym.make_vec("hewer/Sandbox-v0", 2, obs="state", device="cuda")
    if not gpu.usable():
        with pytest.raises(HewerError, match="needs an NVIDIA GPU"):
            gym.make_vec("hewer/Sandbox-v0", 2, device="cuda")


@pytest.mark.gpu
@pytest.mark.skipif(not gpu.usable(), reason="there is no GPU")
@pytest.mark.filterwarnings("error:(?s).*Grid size")
def test_a_real_gpu_s_frames_are_the_cpu_s():
    assert share_unlike(16, 64, 400) <= 0.01 and share_unlike(2, (90, 160), 5, **SCENE) <= 0.01
    assert gym.make_vec("hewer/Sandbox-v0", 2, device="cuda").reset(seed=0)[0]["pov"].is_cuda
