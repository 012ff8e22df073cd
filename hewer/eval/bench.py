"""Measures the simulator's speed and size against its targets, beside Crafter if that is installed."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import gymnasium as gym
import numpy as np

from hewer.core.action import FORWARD, JUMP, SPRINT, Action
from hewer.core.codecs import CODECS
from hewer.eval.config import Config
from hewer.eval.runner import Trial

FOREST = "hewer/Treechop-v0"
ROUNDS = 5
_START = f"import gymnasium, hewer; e = gymnasium.make({FOREST!r}); e.reset(seed=0); e.step(e.action_space.sample())"

Stepper = Iterator[tuple[int, float]]
"""Yields, for ever, a number of steps taken and the seconds they took. Resets are timed apart."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return bool(self.value >= self.at_least)
        return None if self.at_most is None else bool(self.value <= self.at_most)


def _wander(count: int, seed: int = 0) -> list[np.ndarray]:
    """Flat actions that run and jump ahead, and turn often enough to get around trees and out of corners."""
    turns = np.repeat(np.random.default_rng(seed).choice([-10, -3, 0, 0, 3, 10], count // 10), 10)
    return [CODECS["flat"].encode(Action(FORWARD | JUMP | SPRINT, 0, turn)) for turn in turns]


def _single(ticks: int = 300, **settings: Any) -> Stepper:
    """Episodes are short by default, so that the walk stays in the forest."""
    env, actions = gym.make(FOREST, max_ticks=ticks, **settings), _wander(ticks)
    env.reset(seed=0)
    while True:
        env.reset()
        steps, started = 0, time.perf_counter()
        for action in actions:
            steps += 1
            if env.step(action)[2]:
                break
        yield steps, time.perf_counter() - started


def _batched(worlds: int, threads: int, obs: str) -> Stepper:
    envs = gym.make_vec(FOREST, worlds, obs=obs, threads=threads)
    actions = np.stack([_wander(100, seed) for seed in range(worlds)], axis=1)
    envs.reset(seed=0)
    while True:
        for part in np.split(actions, 10):
            started = time.perf_counter()
            for action in part:
                envs.step(action)
            yield worlds * len(part), time.perf_counter() - started


def _crafter() -> Stepper:
    import crafter

    env, random = crafter.Env(size=(64, 64), seed=0), np.random.default_rng(0)
    while True:
        env.reset()
        done = False
        while not done:
            action, started = random.integers(env.action_space.n), time.perf_counter()
            done = env.step(action)[2]
            yield 1, time.perf_counter() - started


def rates(steppers: Mapping[str, Stepper], seconds: float) -> dict[str, float]:
    """Steps a second of each. They take turns, so that a busy spell on the machine slows them all alike."""
    steps, spent = dict.fromkeys(steppers, 0), dict.fromkeys(steppers, 0.0)
    for stepper in steppers.values():
        next(stepper)
    for turn in range(1, ROUNDS + 1):
        for name, stepper in steppers.items():
            while spent[name] < seconds * turn / ROUNDS:
                taken, took = next(stepper)
                steps[name], spent[name] = steps[name] + taken, spent[name] + took
    return {name: steps[name] / spent[name] for name in steppers}


def _one_core(seconds: float) -> Iterator[Figure]:
    steppers = {mode: _single(obs=mode) for mode in ("pixels", "state", "visible")}
    speed = rates(steppers | ({"Crafter": _crafter()} if find_spec("crafter") else {}), seconds)
    for name, rate in speed.items():
        yield Figure(name if name == "state" else f"{name}, 64x64", rate, "steps/s")
    if "Crafter" in speed:
        yield Figure("pixels / Crafter", speed["pixels"] / speed["Crafter"], "x", at_least=4)
        yield Figure("state / Crafter", speed["state"] / speed["Crafter"], "x", at_least=30)


def _mobs(seconds: float) -> Iterator[Figure]:
    for mode in ("pixels", "state"):
        speed = rates({str(mobs): _single(1500, obs=mode, mobs=mobs, time=14_000) for mobs in (True, False)}, seconds)
        yield Figure(f"{mode} at night, mobs on / off", 100 * speed["True"] / speed["False"], "%", at_least=75)


def _threads(seconds: float) -> Iterator[Figure]:
    for mode, worlds, target in (("pixels", 32, 1.7), ("state", 128, None)):
        speed = rates({str(threads): _batched(worlds, threads, mode) for threads in (1, 2)}, seconds)
        yield Figure(f"{mode}, {worlds} worlds, one thread", speed["1"], "steps/s")
        yield Figure(f"{mode}, two threads / one", speed["2"] / speed["1"], "x", at_least=target)


def _resets(count: int) -> Iterator[Figure]:
    env, times = gym.make("hewer/Harvest-v0"), []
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
    yield Figure("memory a world", peak / worlds / 1e6, "MB", at_most=8)


def _start_seconds(**environment: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", _START], env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - started


def _starts(cold: bool) -> Iterator[Figure]:
    yield Figure("start to first frame", _start_seconds(), "s", at_most=3)
    if cold:
        with tempfile.TemporaryDirectory() as empty:
            yield Figure("first compile", _start_seconds(HEWER_CACHE=empty), "s", at_most=90)


def _agent(trial: Trial) -> Iterator[Figure]:
    config = trial.config
    results = [trial.run(seed) for seed in config.seed_range]
    ticks, wall = sum(r.ticks for r in results), sum(r.metrics.get("wall_seconds", 0) for r in results)
    yield Figure(
        f"{config.name}, seeds {config.seeds}: success", 100 * statistics.mean(r.success for r in results), "%"
    )
    yield Figure(f"{config.name}: speed", ticks / 20 / max(wall, 1e-3), "x real time", at_least=100)
    slowest = max(result.metrics.get("agent_p99_ms", 0) for result in results)
    yield Figure(f"{config.name}: agent's p99 tick, worst episode", slowest, "ms", at_most=10)


def measure(config: Config, seconds: float, cold: bool, progress: Callable[[str, int, int], None]) -> list[Figure]:
    """Each rate is taken over `seconds`. `config` is the agent's task; the other figures do not depend on it."""
    stages = {
        "one core": _one_core(seconds),
        "mobs": _mobs(seconds),
        "threads": _threads(seconds),
        "resets": _resets(max(round(20 * seconds), 5)),
        "memory": _memory(),
        "start-up": _starts(cold),
        "the agent": _agent(Trial(config)),
    }
    figures: list[Figure] = []
    for done, (name, found) in enumerate(stages.items()):
        progress(name, done, len(stages))
        figures += found
    return figures
