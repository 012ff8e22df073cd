"""What the benchmark plays: batches of sprinting players at night, with monsters, in forest, open sea or cave."""

import itertools
import time
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from hewer.core.action import FORWARD, JUMP, SPRINT, Action
from hewer.core.blocks import AIR
from hewer.core.codecs import CODECS
from hewer.envs.vector import HewerVectorEnv
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds

PLACES = ("forest", "sea", "cave")
SENSORS: dict[str, dict[str, Any]] = {
    "pixels 64x64": {"obs": "pixels"},
    "pixels 128x128": {"obs": "pixels", "size": (128, 128)},
    "pixels 640x360": {"obs": "pixels", "size": (360, 640)},
    "visible 64x64": {"obs": "visible"},
    "state": {"obs": "state"},
}
EPISODE = 8000
"""Treechop's time limit."""
DATA_TASK = {
    "goal": "Kill two cows, then come home with 64 logs. Break no leaves.",
    "max_ticks": EPISODE,
    "start": {"biome": "forest", "inventory": {"iron_axe": 1}},
    "success": {
        "in_order": [{"killed": {"mob": "cow", "n": 2}}, {"all": [{"at": "home"}, {"holds": {"item": "log", "n": 64}}]}]
    },
    "never": {"mined": {"block": "leaves"}},
}
"""A task with events, an order and a prohibition, whose episodes these players play as they do Treechop's."""
ROUNDS = 5
_STARTS = 8
"""How many different seas, or caves, a batch is spread over."""
_WALKS = 16
"""How many different sequences of actions a batch plays."""
_WARM_UP = 200
_NIGHT = 13_500

Stepper = Iterator[tuple[int, float]]
"""Yields, for ever, a number of steps taken and the seconds they took."""


def wander(count: int, seed: int = 0) -> list[np.ndarray]:
    """Flat actions that run and jump ahead, and turn often enough to get around trees and out of corners."""
    turns = np.repeat(np.random.default_rng(seed).choice([-10, -3, 0, 0, 3, 10], count // 10), 10)
    actions = {turn: CODECS["flat"].encode(Action(FORWARD | JUMP | SPRINT, 0, turn)) for turn in np.unique(turns)}
    return [actions[turn] for turn in turns]


@cache
def _walks() -> np.ndarray:
    return np.stack([wander(EPISODE, seed) for seed in range(_WALKS)], axis=1)


@cache
def _starts(place: str) -> list[tuple[int, list[float]]]:
    """The first seeds that have deep sea, or a cave, at the origin; and where to stand."""
    worlds = Worlds()
    found: list[tuple[int, list[float]]] = []
    worlds.reset(0, 0, Setup(pos=(0, 64, 0)))
    for seed in itertools.count(1_000_000):
        worlds.data["seed"] = seed
        cells = worlds.lands[0].pristine((0, 0)).reshape(-1, 16, 16)
        if place == "sea" and (cells[48] == cells[62, 0, 0]).all() and (cells[63:] == AIR).all():
            found.append((seed, [8.5, 62.2, 8.5]))
        elif place == "cave" and len(hollows := np.argwhere((cells[16:40] == AIR) & (cells[17:41] == AIR))) > 100:
            y, z, x = hollows[len(hollows) // 2].tolist()
            found.append((seed, [x + 0.5, y + 16, z + 0.5]))
        if len(found) == _STARTS:
            break
    return found


class _Placed(HewerVectorEnv):
    """A batch whose players start in one kind of place."""

    place = "forest"

    def reset_world(self, i: int, seed: int | None = None, options: Any = None, task: Any = None) -> None:
        if self.place != "forest":
            seed, pos = _starts(self.place)[i % _STARTS]
            options = {"pos": pos, "yaw": i * 37 % 360 - 180}
        super().reset_world(i, seed, options, task)


def batch(
    sensor: str, worlds: int, threads: int | None = 1, place: str = "forest", task: Any = "Treechop", **more: Any
) -> Stepper:
    """A death resets its world at once. The time limit's resets are timed, and spread over their episode's steps."""
    envs = _Placed(worlds, task, threads=threads, mobs=True, time=_NIGHT, **SENSORS[sensor] | more)
    envs.place = place
    walks = _walks()
    turns = np.arange(worlds) % _WALKS
    seed = 1_000_000
    envs.reset_world(0, seed)  # so that loading the kernels and finding the places is not timed
    tick: Any = envs.worlds.step
    try:
        while True:
            seed += worlds
            started = time.perf_counter()
            envs.reset(seed=seed)
            resetting = (time.perf_counter() - started) / EPISODE
            # Unobserved, so that even a short spell of a large batch meets monsters and new chunks.
            for actions in walks[:_WARM_UP]:
                envs.codec.decode(actions[turns], envs.worlds.actions)
                envs._threads.share_out(tick)
            for actions in walks[_WARM_UP:]:
                own_actions = actions[turns]
                started = time.perf_counter()
                envs.step(own_actions)
                envs.wait_for_frames()
                yield worlds, time.perf_counter() - started + resetting
    finally:
        envs.close()


def copying(worlds: int) -> Stepper:
    """Only copies a batch's `state` observation into new arrays."""
    source = HewerVectorEnv(worlds, obs="state", threads=1)._sensor.allocate().buffers
    for part in source:
        part.fill(1)
    while True:
        started = time.perf_counter()
        _ = [part.copy() for part in source]
        yield worlds, time.perf_counter() - started


def rates(steppers: Mapping[str, Stepper], seconds: float) -> dict[str, float]:
    """Steps a second of each. They take turns, so that a busy spell on the machine slows them all alike."""
    steps = dict.fromkeys(steppers, 0)
    spent = dict.fromkeys(steppers, 0.0)
    for stepper in steppers.values():
        next(stepper)
    for turn in range(1, ROUNDS + 1):
        for name, stepper in steppers.items():
            while spent[name] < seconds * turn / ROUNDS:
                taken, took = next(stepper)
                steps[name] += taken
                spent[name] += took
    return {name: steps[name] / spent[name] for name in steppers}
