"""One world and the task being played in it: all that the single and the vector env have in common."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from hewer.core import rules
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.envs.backends.base import backend_name
from hewer.envs.tasks import Sandbox, Task, make_task
from hewer.storage import files
from hewer.world import snapshot
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup
from hewer.world.truth import Truth
from hewer.world.worlds import Worlds

FIRST_TRAINING_SEED = 1_000_000
NEVER = 2**62
DECLARED = "declared impossible"


def draw_seed(random: np.random.Generator) -> int:
    """A seed for a reset that was given none. It is never one of those that results are reported on."""
    return int(random.integers(FIRST_TRAINING_SEED, 2**62))


def check_backend(backend: object) -> None:
    """For the native batch, which is the simulator's alone."""
    if (name := backend_name(backend)) != "sim":
        raise HewerError(f"the {name} backend has no native batch; give make_vec vectorization_mode='async'")


def _derive(purpose: str, seed: int) -> int:
    return int.from_bytes(hashlib.sha256(f"{purpose} {seed}".encode()).digest()[:4]) >> 1


def given_options(options: Any) -> dict[str, Any]:
    if options is not None and not isinstance(options, Mapping):
        raise HewerError(f"reset options are a mapping such as {{'time': 6000}}, not {options!r:.60}")
    return {key: value for key, value in (options or {}).items() if value is not None}


def limits_info(truth: Truth) -> dict[str, str]:
    """Empty, unless the world has had no room for something."""
    met = truth.limits_met
    return {"limits_met": ", ".join(met)} if met else {}


class Episode:
    def __init__(self, worlds: Worlds, index: int, task: Task, start: Mapping[str, Any] | None = None) -> None:
        self.worlds, self.index = worlds, index
        self.truth = worlds.truth(index)
        self.task = self._template = task
        self._start = task.options() | given_options(start)
        self._setup = Setup.parse(self._start)
        self.mission = Mission(type(task).__name__, "", (0, 0, 0))
        self.seed: int | None = None
        """The world's seed; None until the first reset or restore."""
        self.deadline = NEVER
        self.stop_reason: str | None = None

    def reset(self, seed: int, options: Mapping[str, Any] | None = None) -> None:
        options = given_options(options)
        if "snapshot" in options:
            if len(options) > 1:
                raise HewerError("a snapshot holds the whole world, so it cannot be given with other reset options")
            self.restore(options["snapshot"])
            return
        setup = Setup.parse(self._start | options) if options else self._setup
        task, self.seed = self.new_task(), None
        self.worlds.reset(self.index, seed, setup, mobs=task.mobs, animals=task.animals, wooded=task.wooded)
        self.begin(task, seed)

    def new_task(self) -> Task:
        return replace(self._template)

    def begin(self, task: Task, seed: int) -> None:
        """Start judging a task, in the world as it now is."""
        goal = task.begin(self.truth, self.worlds.lands[self.index], np.random.default_rng(_derive("task", seed)))
        self.mission = Mission(
            task=type(task).__name__,
            home=self.truth.pos,
            seed=_derive("agent", seed),
            max_ticks=task.max_ticks,
            mobs=task.mobs,
            **goal,
        )
        self.task, self.seed, self.stop_reason = task, seed, None
        self.deadline = self.truth.tick + task.max_ticks if task.max_ticks else NEVER

    def judge(self) -> float:
        """Call this after a tick that brought news, that the task is watching, or that reached the deadline."""
        if self.stop_reason:
            return 0.0
        task, truth = self.task, self.truth
        reward = task.judge(truth)
        if truth.health <= 0:
            task.success, self.stop_reason = False, f"death: {truth.hurt_by}"
        elif task.success:
            self.stop_reason = "success"
        elif truth.declared:
            task.success = task.impossible
            self.stop_reason = "success" if task.success else DECLARED
            reward += task.success
        elif truth.tick >= self.deadline:
            task.success = task.succeeds_at_time_limit
            self.stop_reason = "success" if task.success else "time_limit"
            reward += task.success
        return reward

    def observe(self, sensor: Sensor) -> dict[str, np.ndarray]:
        obs = sensor.observe(self.index)
        if target := self.mission.target:
            x, y, z = obs["pos"].tolist()
            compass = obs["compass"]
            compass[0], compass[1], compass[2] = target[0] - x, target[1] - y, target[2] - z
        return obs

    @property
    def ending(self) -> tuple[bool, bool]:
        """(terminated, truncated)"""
        return self.stop_reason not in (None, "time_limit"), self.stop_reason == "time_limit"

    def info(self) -> dict[str, Any]:
        info = self.task.info() | limits_info(self.truth)
        if self.stop_reason:
            info["stop_reason"] = self.stop_reason
        return info

    def snapshot(self) -> bytes:
        meta = {
            "rules": rules.VERSION,
            "seed": self.seed,
            "mission": self.mission.to_dict(),
            "judge": asdict(self.task),
            "deadline": self.deadline,
            "stop_reason": self.stop_reason,
        }
        return files.pack("snapshot", snapshot.VERSION, meta, self.worlds.save(self.index))

    def matches(self, data: bytes) -> bool:
        """Whether the world is as a snapshot has it, in all that the snapshot's version kept."""
        stored, now = files.unpack("snapshot", snapshot.VERSION, data)[1], self.worlds.save(self.index)
        return all(name in now and np.array_equal(now[name], array) for name, array in stored.items())

    def restore(self, data: bytes) -> None:
        """Take up a snapshot's episode, with its own settings. A Sandbox takes the world of any task's snapshot."""
        meta, arrays = snapshot.unpack("snapshot", data)
        try:
            mission, judge = Mission.from_dict(meta["mission"]), dict(meta["judge"])
            seed, deadline, stop_reason = int(meta["seed"]), int(meta["deadline"]), meta["stop_reason"]
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise HewerError(f"this snapshot is damaged ({error!r})") from None
        name = type(self._template).__name__
        if mission.task == name:
            task = make_task(name, {key: judge[key] for key in self._template.setting_names() if key in judge})
            for key in asdict(task).keys() & judge.keys() - set(task.setting_names()):
                setattr(task, key, judge[key])
            self.worlds.load(self.index, arrays)
            self.task, self.mission, self.seed = task, mission, seed
            self.deadline, self.stop_reason = deadline, stop_reason
        elif isinstance(self._template, Sandbox):
            self.worlds.load(self.index, arrays)
            self.begin(replace(self._template, mobs=mission.mobs), seed)
        else:
            raise HewerError(
                f"this snapshot is of {mission.task}; restore it in that task or in Sandbox, not in {name}"
            )
