"""Measures the simulator's speed and size against its targets, beside Crafter and Craftax where they are installed."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from typing import Any

import gymnasium as gym
import numpy as np

from hewer.bench import gpu_check, peers
from hewer.bench.workloads import DATA_TASK, PLACES, SENSORS, Stepper, batch, copying, rates, wander
from hewer.eval.config import Config
from hewer.eval.runner import EpisodeRunner
from hewer.runtime.device import cpu_count

FOREST = "hewer/Treechop-v0"
MOST_WORLDS = 1024
_START = f"import gymnasium, hewer; e = gymnasium.make({FOREST!r}); e.reset(seed=0); e.step(e.action_space.sample())"
_BATCHES = {"pixels": ("pixels 64x64", 32), "state": ("state", 128)}
"""The sensor and the batch that each mode's targets are judged on."""


@dataclass(frozen=True)
class Figure:
    """One measurement, with its target if it has one."""

    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool | None:
        """Whether it meets its target, or None if it has none."""
        if self.at_least is not None:
            return bool(self.value >= self.at_least)
        return None if self.at_most is None else bool(self.value <= self.at_most)


def _single(ticks: int = 300, **settings: Any) -> Stepper:
    """One `gym.make` env, without its resets."""
    env = gym.make(FOREST, max_ticks=ticks, **settings)
    actions = wander(ticks)
    env.reset(seed=0)
    while True:
        env.reset()
        steps = 0
        started = time.perf_counter()
        for action in actions:
            steps += 1
            if env.step(action)[2]:
                break
        yield steps, time.perf_counter() - started


def _one_core(seconds: float, most: int, craftax: str | None) -> Iterator[Figure]:
    """Each sensor's rate in each place, and how the rates compare with Crafter's and Craftax's."""
    sizes = dict.fromkeys(SENSORS, 8) | dict(_BATCHES.values())
    sizes["visible 64x64"] = sizes["pixels 64x64"]
    steppers = {}
    for sensor in SENSORS:
        for place in PLACES:
            steppers[f"{sensor}, {place}"] = batch(sensor, min(sizes[sensor], most), 1, place)
    steppers["pixels, 64x64"] = _single()
    steppers["state"] = _single(obs="state")
    steppers["visible, 64x64"] = _single(obs="visible")
    steppers["state, copying alone"] = copying(min(sizes["state"], most))
    if find_spec("crafter"):
        steppers["Crafter, 64x64"] = peers.crafter_steps()
    speed = rates(steppers, seconds)
    yield from (Figure(name, rate, "steps/s") for name, rate in speed.items())

    ours = {
        mode: statistics.harmonic_mean(speed[f"{sensor}, {place}"] for place in PLACES)
        for mode, (sensor, _) in _BATCHES.items()
    }
    visible = statistics.harmonic_mean(speed[f"visible 64x64, {place}"] for place in PLACES)
    yield Figure("visible / pixels", visible / ours["pixels"], "x", at_least=1)
    yield Figure("pixels, sea / forest", speed["pixels 64x64, sea"] / speed["pixels 64x64, forest"], "x", at_least=0.9)
    if "Crafter, 64x64" in speed:
        for mode, target in (("pixels", 12), ("state", 100)):
            yield Figure(f"{mode} / Crafter", ours[mode] / speed["Crafter, 64x64"], "x", at_least=target)
    if craftax:
        for kind, row in peers.craftax_rates(craftax, seconds, most).items():
            yield Figure(f"Craftax-Classic {kind}, batch of {row['batch']}", row["rate"], "steps/s")
            yield Figure(f"Craftax-Classic {kind}, compiling", row["compile"], "s")
            mode = "pixels" if kind == "pixels" else "state"
            yield Figure(f"{mode} / Craftax-Classic", ours[mode] / row["rate"], "x", 2 if mode == kind else 10)


def _extras(seconds: float, most: int) -> Iterator[Figure]:
    """What a task written as data costs, and a look for each world."""
    for mode, (sensor, judged) in _BATCHES.items():
        worlds = min(judged, most)
        steppers = {"plain": batch(sensor, worlds), "data": batch(sensor, worlds, task=DATA_TASK)}
        if mode == "pixels":
            steppers["looks"] = batch(sensor, worlds, look=[{"textures": n + 1} for n in range(worlds)])
        speed = rates(steppers, seconds)
        yield Figure(f"{mode}, a task as data / Treechop", speed["data"] / speed["plain"], "x", at_least=0.8)
        if "looks" in speed:
            yield Figure(f"{mode}, a look for each world / one for all", speed["looks"] / speed["plain"], "x")


def _training(seconds: float) -> Iterator[Figure]:
    if seconds >= 1 and find_spec("stable_baselines3"):
        from hewer.train.visual.speed import dagger_samples_a_second

        yield Figure("DAgger, all in", dagger_samples_a_second(), "samples/s")


def _mobs(seconds: float) -> Iterator[Figure]:
    for mode in _BATCHES:
        speed = rates({str(mobs): _single(1500, obs=mode, mobs=mobs, time=14_000) for mobs in (True, False)}, seconds)
        yield Figure(f"{mode} at night, mobs on / off", 100 * speed["True"] / speed["False"], "%")


def _scaling(seconds: float, most: int) -> Iterator[Figure]:
    """How the rate grows with the size of the batch, and with threads."""
    cores = max(cpu_count(), 2)
    for mode, (sensor, judged) in _BATCHES.items():
        alone = {}
        for worlds in sorted({min(count, most) for count in (1, 10, judged, most)}):
            is_judged = worlds == min(judged, most)
            counts = {1, min(cores, worlds)}
            if is_judged:
                counts.add(2)
            speed = rates({str(threads): batch(sensor, worlds, threads) for threads in sorted(counts)}, seconds)
            for threads, rate in speed.items():
                told = "one thread" if threads == "1" else f"{threads} threads"
                yield Figure(f"{mode}, {worlds} worlds, {told}", rate, "steps/s")
            if is_judged:
                yield Figure(f"{mode}, two threads / one", speed["2"] / speed["1"], "x", at_least=1.8)
            alone[worlds] = speed["1"]
        yield Figure(f"{mode}, a step's cost in {most} worlds / in 10", alone[min(10, most)] / alone[most], "x")


def _journey(seconds: float) -> Iterator[Figure]:
    """One player is carried east at a sprint, from a fresh world and from one in which it has already gone far."""

    def carried(already: int) -> Stepper:
        env: Any = gym.make("hewer/Sandbox-v0", obs="state", mobs=True).unwrapped
        body = env.worlds.data[0]["bodies"][0]
        still = np.zeros_like(wander(10)[0])
        while True:
            env.reset(seed=0)
            for lap in range(already + 4):
                started = time.perf_counter()
                for tick in range(500):
                    body["x"] = 140 * (lap - already) + 0.28 * tick
                    body["y"] = 120
                    body["vy"] = 0
                    env.step(still)
                if lap >= already:
                    yield 500, time.perf_counter() - started

    laps = max(round(30 * seconds), 1)
    early, late = (sum(took for _, took in islice(carried(already), 1, 4)) for already in (0, laps))
    yield Figure(f"a step's cost after {140 * laps:,} blocks / at first", late / early, "x")


def _on_a_gpu(seconds: float, most: int) -> Iterator[Figure]:
    yield Figure("GPU, pixels unlike the CPU's", 100 * gpu_check.share_unlike(min(most, 16), 64, 400), "%", at_most=1)
    for worlds in sorted({min(count, most) for count in (16, 256, MOST_WORLDS, most)}):
        rate = rates({"": batch("pixels 64x64", worlds, None, device="cuda")}, seconds)[""]
        yield Figure(f"pixels, {worlds} worlds, GPU", rate, "steps/s", at_least=500_000 if worlds == most else None)


def _resets(count: int) -> Iterator[Figure]:
    env = gym.make("hewer/Harvest-v0")
    times = []
    for seed in range(count):
        started = time.perf_counter()
        env.reset(seed=seed)
        times.append(1000 * (time.perf_counter() - started))
    yield Figure("reset, median", statistics.median(times), "ms", at_most=50)
    yield Figure(f"reset, slowest of {count}", max(times), "ms")


def _memory(worlds: int = 16) -> Iterator[Figure]:
    tracemalloc.start()
    envs = gym.make_vec(FOREST, worlds, threads=1)
    envs.reset(seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Figure("memory a world", peak / worlds / 1e6, "MB", at_most=4)


def _start_seconds(**environment: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", _START], env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - started


def _starts(cold: bool) -> Iterator[Figure]:
    yield Figure("start to first frame", _start_seconds(), "s", at_most=2)
    if cold:
        with tempfile.TemporaryDirectory() as empty:
            yield Figure("first compile", _start_seconds(HEWER_CACHE=empty), "s", at_most=30)


def _agent(runner: EpisodeRunner) -> Iterator[Figure]:
    config = runner.config
    results = [runner.run(seed) for seed in config.seed_range]
    ticks = sum(result.ticks for result in results)
    wall = sum(result.metrics.get("wall_seconds", 0) for result in results)
    yield Figure(
        f"{config.name}, seeds {config.seeds}: success", 100 * statistics.mean(r.success for r in results), "%"
    )
    yield Figure(f"{config.name}: speed", ticks / 20 / max(wall, 1e-3), "x real time", at_least=300)
    slowest = max(result.metrics.get("agent_p99_ms", 0) for result in results)
    yield Figure(f"{config.name}: agent's p99 tick, worst episode", slowest, "ms", at_most=10)


def measure(
    config: Config,
    seconds: float,
    cold: bool,
    progress: Callable[[str, int, int], None],
    worlds: int | None = None,
    craftax: str | None = None,
    gpu: bool = False,
) -> list[Figure]:
    """Measure every figure.

    Args:
        config: The agent's task. The other figures do not depend on it.
        seconds: How long each rate is measured for.
        cold: Whether to time a first compile too.
        progress: Called with the name of each stage, how many are done, and how many there are.
        worlds: The largest batch.
        craftax: An interpreter that has Craftax.
        gpu: Whether to check and time the GPU's frames too.
    """
    most = worlds or (MOST_WORLDS if seconds >= 1 else 4)
    stages = {"the GPU": _on_a_gpu(seconds, most)} if gpu else {}
    stages |= {
        "one core": _one_core(seconds, most, craftax or (sys.executable if find_spec("craftax") else None)),
        "tasks and looks": _extras(seconds, most),
        "mobs": _mobs(seconds),
        "batches": _scaling(seconds, most),
        "a long walk": _journey(seconds),
        "resets": _resets(max(round(20 * seconds), 5)),
        "memory": _memory(),
        "start-up": _starts(cold),
        "the agent": _agent(EpisodeRunner(config)),
        "training": _training(seconds),
    }
    figures: list[Figure] = []
    for done, (name, found) in enumerate(stages.items()):
        progress(name, done, len(stages))
        figures += found
    return figures
