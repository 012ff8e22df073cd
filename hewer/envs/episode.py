"""One world and the task being played in it: all that the single, vector and team envs have in common."""

import hashlib
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from hewer.core.errors import HewerError, choose
from hewer.core.mission import Mission
from hewer.core.settings import refuse_unknown
from hewer.envs.tasks import Sandbox, Task
from hewer.envs.tasks.base import NEVER, Ball
from hewer.envs.tasks.factory import task_id
from hewer.envs.tasks.memory import dump_task, load_task
from hewer.world import snapshot
from hewer.world.mechanics.signs import SIGNS
from hewer.world.render.look import Look
from hewer.world.render.styles import PLAIN
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup
from hewer.world.state import NEWS
from hewer.world.truth import Truth
from hewer.world.worlds import SEEDS, Worlds

FIRST_TRAINING_SEED = 1_000_000
DECLARED = "declared impossible"
_SET_BY_THE_ENV = ("task", "seed", "max_ticks", "mobs")
_GOAL_FIELDS = [part.name for part in fields(Mission) if part.name not in _SET_BY_THE_ENV]


def draw_seed(random: np.random.Generator) -> int:
    """A seed for a reset that was given none. It is never one of those that results are reported on."""
    return int(random.integers(FIRST_TRAINING_SEED, 2**62))


def _derive(purpose: str, seed: int) -> int:
    return int.from_bytes(hashlib.sha256(f"{purpose} {seed}".encode()).digest()[:4]) >> 1


def given_options(options: Any) -> dict[str, Any]:
    """Reset options without those that are None.

    Raises:
        HewerError: If they are not a mapping.
    """
    if options is not None and not isinstance(options, Mapping):
        raise HewerError(f"reset options are a mapping such as {{'time': 6000}}, not {options!r:.60}")
    return {key: value for key, value in (options or {}).items() if value is not None}


def limits_info(truth: Truth) -> dict[str, str]:
    """The `limits_met` key of `info`. It is empty unless the world has had no room for something."""
    met = truth.limits_met
    return {"limits_met": ", ".join(met)} if met else {}


_state_sensors: WeakValueDictionary[int, Sensor] = WeakValueDictionary()
"""A sensor's size goes with its batch's, so the episodes of a batch share one. It keeps their worlds' id alive."""


class Episode:
    """A task, and the verdict on one player in one world. It is used again for each reset.

    Args:
        worlds: The batch that holds the world.
        index: Which world of the batch.
        task: Each reset plays a fresh copy of it.
        start: Default reset options, which replace the task's own.
        player: Which player is judged.
        look: How its frames look, which may differ from seed to seed.
    """

    def __init__(
        self,
        worlds: Worlds,
        index: int,
        task: Task,
        start: Mapping[str, Any] | None = None,
        player: int = 0,
        look: Look = PLAIN,
    ) -> None:
        self.worlds = worlds
        self.index = index
        self.player = player
        self.look_setting = look
        self.look = look.for_seed(0)
        """The look of the present episode."""
        self.truth = worlds.truth(index, player)
        self.task = self._template = task
        self._start = given_options(start)
        self.default_options = self._options_of(task)
        """The reset options that hold unless `reset` is given others."""
        self._setup = Setup.parse(self.default_options)
        self.mission = Mission(task.name, "", (0, 0, 0))
        self.seed: int | None = None
        """The world's seed. It is None until the first reset or restore."""
        self.deadline = NEVER
        self.due = NEVER
        """The next tick that is judged whatever happens on it."""
        self.stop_reason: str | None = None
        self._tether: tuple[Ball, frozenset[str]] | None = None
        self._state_sensor: Sensor | None = None

    def _options_of(self, task: Task) -> dict[str, Any]:
        return {"time": task.time} | task.options() | self._start

    def reset(self, seed: int, options: Mapping[str, Any] | None = None) -> None:
        """Make a new world and begin the task in it, or restore `options["snapshot"]`."""
        options = given_options(options)
        if "snapshot" in options:
            if len(options) > 1:
                raise HewerError("a snapshot holds the whole world, so it cannot be given with other reset options")
            self.restore(options["snapshot"])
            return
        task = self.new_task(seed)
        if task.varies:
            setup = Setup.parse(self._options_of(task) | options)
        else:
            setup = Setup.parse(self.default_options | options) if options else self._setup
        self.seed = None
        self.worlds.reset(self.index, seed, setup, mobs=task.mobs, animals=task.animals, wooded=task.wooded)
        self.begin(task, seed)

    def new_task(self, seed: int | None = None) -> Task:
        """A copy of the task that has not begun. A task that differs by seed needs the seed."""
        return self._template.fresh() if seed is None else self._template.for_seed(seed)

    def begin(self, task: Task, seed: int) -> None:
        """Start judging a task, in the world as it now is."""
        task.attach(self._observe_state)
        goal = task.begin(self.truth, self.worlds.lands[self.index], np.random.default_rng(_derive("task", seed)))
        if not isinstance(goal, Mapping) or not isinstance(goal.get("text"), str):
            raise HewerError(f"{task.name}.begin must return a dict with the goal's words as 'text', not {goal!r:.60}")
        refuse_unknown(f"field of the mission from {task.name}.begin", goal, _GOAL_FIELDS)
        self.mission = Mission(
            task=task.name,
            seed=_derive("agent", seed),
            max_ticks=task.max_ticks,
            mobs=task.mobs,
            **{"home": self.truth.pos, **goal},
        )
        self.task = task
        self.seed = seed
        self.look = self.look_setting.for_seed(seed % SEEDS)
        self.stop_reason = None
        self.deadline = self.truth.tick + task.max_ticks if task.max_ticks else NEVER
        self._set_alarms()

    def _observe_state(self) -> dict[str, np.ndarray]:
        if self._state_sensor is None:
            self._state_sensor = _state_sensors.get(id(self.worlds)) or Sensor(self.worlds, "state")
            _state_sensors[id(self.worlds)] = self._state_sensor
        return self._state_sensor.observe(self.index, self.player)

    def _set_alarms(self) -> None:
        """Have the task woken when it asks to be."""
        task = self.task
        self.due = min(self.deadline, task.wake_at)
        if (task.wake_outside, task.wake_for) != self._tether:
            self._tether = task.wake_outside, frozenset(task.wake_for)
            signs = sum(SIGNS[choose("name in wake_for", name, SIGNS)] for name in self._tether[1])
            self.worlds.tethers[self.index * self.worlds.players + self.player] = *task.wake_outside, signs

    def judge_if_due(self, report: int) -> float:
        """Judge the latest tick if the task needs that, given what `Worlds.step` reported. Returns the reward."""
        if report & NEWS or self.task.watching or self.truth.tick >= self.due:
            return self.judge()
        return 0.0

    def judge(self) -> float:
        """Judge the latest tick, and set `stop_reason` if it ends the episode. Returns the reward."""
        if self.stop_reason:
            return 0.0
        task = self.task
        truth = self.truth
        reward = float(task.judge(truth) or 0.0)
        task.success = bool(task.success)
        if truth.health <= 0:
            task.success = False
            self.stop_reason = f"death: {truth.hurt_by}"
        elif task.failure:
            task.success = False
            self.stop_reason = task.failure
        elif task.success:
            self.stop_reason = "success"
        elif truth.declared:
            reward += self._end(task.impossible, DECLARED)
        elif truth.tick >= self.deadline:
            reward += self._end(task.succeeds_at_time_limit, "time_limit")
        self._set_alarms()
        return reward

    def _end(self, won: bool, otherwise: str) -> float:
        self.task.success = won
        self.stop_reason = "success" if won else otherwise
        return self.task.reward_for_ending() if won else 0.0

    def respawn(self) -> None:
        """After a death, go on with the same world and task: at home, and with nothing."""
        self.worlds.respawn(self.index, self.player, self.mission.home)
        self.stop_reason = None

    def observe(self, sensor: Sensor) -> dict[str, np.ndarray]:
        """What the sensor gives, with the compass pointing at the mission's target."""
        if self.look is not sensor.look_of(self.index):
            sensor.set_look(self.index, self.look)
        obs = sensor.observe(self.index, self.player)
        if target := self.mission.target:
            x, y, z = obs["pos"].tolist()
            compass = obs["compass"]
            compass[0] = target[0] - x
            compass[1] = target[1] - y
            compass[2] = target[2] - z
        return obs

    @property
    def ending(self) -> tuple[bool, bool]:
        """Gymnasium's `terminated` and `truncated`."""
        return self.stop_reason not in (None, "time_limit"), self.stop_reason == "time_limit"

    def info(self) -> dict[str, Any]:
        """The task's `info`, with `limits_met` and `stop_reason` when there are any."""
        info = self.task.info() | limits_info(self.truth)
        if self.stop_reason:
            info["stop_reason"] = self.stop_reason
        return info

    def reset_info(self) -> dict[str, Any]:
        """What `info` also holds at a reset."""
        return {"mission": self.mission, "world_seed": (self.seed or 0) % SEEDS}

    def state_dict(self) -> dict[str, Any]:
        """All of the episode but its world, as JSON."""
        state = {
            "seed": self.seed,
            "mission": self.mission.to_dict(),
            "judge": dump_task(self.task),
            "deadline": self.deadline,
            "stop_reason": self.stop_reason,
        }
        # A built-in task's id is the name in the mission. Studies hash their first snapshots, so those gain no key.
        if (stored_id := task_id(type(self.task))) != self.mission.task:
            state["task"] = stored_id
        return state

    def snapshot(self) -> bytes:
        """The world and the episode, for `restore`."""
        return snapshot.pack("snapshot", self.state_dict(), self.worlds.save(self.index))

    def matches(self, data: bytes) -> bool:
        """Whether the world is as a snapshot has it, in all that the snapshot's version kept."""
        return snapshot.matches("snapshot", data, self.worlds.save(self.index))

    def restore(self, data: bytes) -> None:
        """Take up a snapshot's episode, with its own settings. A Sandbox takes the world of any task's snapshot.

        Raises:
            HewerError: If the snapshot is damaged, or is of another task.
        """
        self.load_state_dict(*snapshot.unpack("snapshot", data))

    def load_state_dict(self, state: Mapping[str, Any], world: Mapping[str, np.ndarray] | None = None) -> None:
        """Take up what `state_dict` gave, and the arrays of a world if there are any. A refusal changes nothing."""
        try:
            mission = Mission.from_dict(state["mission"])
            judge = dict(state["judge"])
            seed = int(state["seed"])
            deadline = int(state["deadline"])
            stop_reason = state["stop_reason"]
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise HewerError(f"this snapshot is damaged ({error!r})") from None
        template = self._template
        if mission.task != template.name and type(template) is not Sandbox:
            stored_id = state.get("task", mission.task)
            raise HewerError(
                f"this snapshot is of {stored_id}; restore it in that task or in Sandbox, not in {template.name}"
            )
        task = load_task(type(template), judge) if mission.task == template.name else None
        if world is not None:
            self.worlds.load(self.index, world)
        if task is None:
            self.begin(replace(template, mobs=mission.mobs), seed)
            return
        task.attach(self._observe_state)
        self.task = task
        self.mission = mission
        self.seed = seed
        self.look = self.look_setting.for_seed(seed % SEEDS)
        self.deadline = deadline
        self.stop_reason = stop_reason
        self._set_alarms()
