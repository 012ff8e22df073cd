"""Checks that a task keeps its contract."""

import json
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from hewer.core import rules
from hewer.core.action import ATTACK, FORWARD, JUMP, NOOP, USE, Action
from hewer.core.codecs import CODECS
from hewer.core.errors import HewerError, where_and_why
from hewer.core.mission import Mission
from hewer.envs.env import HewerEnv, base_of
from hewer.envs.episode import FIRST_TRAINING_SEED
from hewer.envs.replay import Playback, Replay
from hewer.envs.tasks import Task, make_task
from hewer.envs.tasks.memory import dump_task, load_task, stored_settings
from hewer.envs.vector import HewerVectorEnv
from hewer.wrappers import Record

_SEED = FIRST_TRAINING_SEED
_SHARED = "keep the judge's memory on self, and not on the class or in a global"
Step = tuple[float, bool, bool, dict[str, Any]]
"""The reward, `terminated`, `truncated` and `info` of a tick."""


def _wandering(ticks: int) -> list[Action]:
    """Keys that walk, dig the ground, pick it up and put it down again, so that a judge has something to see."""
    random = np.random.default_rng(0)
    actions = [NOOP] * 5
    while len(actions) < ticks:
        actions += [Action(FORWARD | JUMP, 0, float(random.uniform(-4, 4)))] * 30
        actions += [Action(0, 10, 0)] * 5 + [Action(ATTACK)] * 45 + [Action(FORWARD)] * 15
        actions += [Action(JUMP | USE)] * 10 + [Action(0, -10, 0)] * 5
    return actions[:ticks]


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _expect_same(expected: Sequence[Step], found: Sequence[Step], when: str, advice: str, skipped: int = 0) -> None:
    for tick, (one, other) in enumerate(zip(expected, found, strict=False), skipped + 1):
        for what, was, now in zip(("the reward", "terminated", "truncated", "info"), one, other, strict=True):
            _expect(was == now, f"{when}, {what} on tick {tick} is {now!r:.80}, not {was!r:.80}; {advice}")


@dataclass
class _Checker:
    task: Task
    start: Mapping[str, Any] | None
    actions: list[Any]
    """In the flat format, which a batch takes too."""

    @property
    def kind(self) -> type[Task]:
        return type(self.task)

    def env(self) -> HewerEnv:
        return HewerEnv(self.task, obs="state", start=self.start)

    def play(self, env: gym.Env, actions: Sequence[Any], every_tick: bool = False) -> list[Step]:
        steps: list[Step] = []
        for action in actions:
            if every_tick:
                base_of(env).episode.task.watching = True
            _, reward, terminated, truncated, info = env.step(action)
            steps.append((float(reward), terminated, truncated, {key: _plain(info[key]) for key in info}))
            if terminated or truncated:
                break
        return steps

    def episode(self, env: gym.Env, seed: int = _SEED) -> tuple[Mission, list[Step]]:
        return env.reset(seed=seed)[1]["mission"], self.play(env, self.actions)

    def check_settings(self) -> None:
        again = make_task(self.kind, json.loads(json.dumps(stored_settings(self.task)))).settings()
        for name, value in self.task.settings().items():
            found = again[name]
            _expect(
                found == value,
                f"the setting {name} is {value!r:.60}, and comes back from JSON as {found!r:.60}; annotate it with "
                "its exact type, and do not change it in __post_init__ in a way that would change it twice",
            )

    def check_start(self) -> None:
        env = self.env()
        for seed in range(_SEED, _SEED + 3):
            info = env.reset(seed=seed)[1]
            _expect("success" in info, "info() must have the key 'success'; start from super().info()")
            for item in info["mission"].items:
                _expect(rules.item_or_group(item) == item, f"write the mission's item {item!r} as the rules do")
            won = info["success"] or env.step(NOOP)[4]["success"]
            _expect(not won, f"seed {seed} is won without doing anything; have begin note what is there at the start")

    def check_steps(self) -> None:
        env = self.env()
        settings = env.episode.task.settings()
        for tick, (reward, _, _, info) in enumerate(self.episode(env)[1], 1):
            _expect(math.isfinite(reward), f"the reward on tick {tick} is {reward}; judge must return a finite number")
            for key, value in info.items():
                try:
                    json.dumps(value)
                except TypeError:
                    raise AssertionError(f"info[{key!r}] is logged, so it must be JSON, not {value!r:.60}") from None
        for name, value in env.episode.task.settings().items():
            _expect(value == settings[name], f"the setting {name} changed in an episode; make it a state_field")

    def check_determinism(self) -> None:
        env = self.env()
        mission, steps = self.episode(env)
        advice = f"draw every random choice from the `random` that begin is given, and {_SHARED}"
        for other in (env, self.env()):
            mission_again, steps_again = self.episode(other)
            _expect(mission == mission_again, f"the same seed gave two missions; {advice}")
            _expect_same(steps, steps_again, "with the same seed and actions", advice)

    def check_watching(self) -> None:
        env = self.env()
        steps = self.episode(env)[1]
        env.reset(seed=_SEED)
        advice = "judge reads more than items, kills and changes to blocks, so it must leave `watching` true"
        _expect_same(steps, self.play(env, self.actions, every_tick=True), "if judge runs on every tick", advice)

    def check_snapshots(self) -> None:
        env = self.env()
        steps = self.episode(env)[1]
        for played in (0, len(steps) // 2):
            env.reset(seed=_SEED)
            self.play(env, self.actions[:played])
            load_task(self.kind, json.loads(json.dumps(dump_task(env.episode.task))))
            snapshot = env.snapshot()
            env.reset(seed=_SEED + 1)  # so that nothing outside the snapshot is still right
            restored = self.env()
            restored.restore(snapshot)
            found = self.play(restored, self.actions[played:])
            _expect_same(steps[played:], found, f"after a restore at tick {played}", _SHARED, played)

    def check_batch(self) -> None:
        alone = [self.episode(self.env(), _SEED + world)[1] for world in range(2)]
        batch = HewerVectorEnv(2, self.task, obs="state", threads=1, start=self.start)
        batch.reset(seed=_SEED)
        together: list[list[Step]] = [[], []]
        for action in self.actions[: max(map(len, alone))]:
            _, rewards, terminated, truncated, infos = batch.step(np.stack([action, action]))
            for world, steps in enumerate(together):
                info = {key: _plain(infos[key][world]) for key in infos if infos.get(f"_{key}", (0, 0))[world]}
                steps.append((float(rewards[world]), bool(terminated[world]), bool(truncated[world]), info))
        batch.close()
        for expected, found in zip(alone, together, strict=True):
            _expect_same(expected, found, "in a batch", _SHARED)

    def check_replay(self) -> None:
        env = Record(self.env(), snapshot_every=None)
        steps = self.episode(env)[1]
        with tempfile.TemporaryDirectory() as folder:
            env.replay().save(Path(folder, "episode.replay"))
            replay = Replay.load(Path(folder, "episode.replay"))
        replay.task_class = self.kind
        playback = Playback(replay, judged=True).play()
        found = playback.episode.task.success, playback.reward
        expected = steps[-1][3]["success"], sum(step[0] for step in steps)
        same = found[0] == expected[0] and math.isclose(found[1], expected[1], abs_tol=1e-6)
        _expect(same, f"its replay gives a success and a reward of {found}, not {expected}; {_SHARED}")


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except (AssertionError, HewerError) as error:
        raise AssertionError(f"{name}: {error}") from error
    except Exception as error:
        raise AssertionError(f"{name}: {where_and_why(error)}") from error


def check_task(task: Any, actions: Sequence[Action] | None = None) -> None:
    """Play a task in several ways that must all agree.

    It checks that the settings can be stored, that nothing is won at the reset, and that the rewards and `info` are
    the same from the same seed, when judged on every tick, after a restore, in a batch and in a replay. It does not
    check that the task can be won.

    Args:
        task: Anything that `task=` takes, such as a class or a YAML file, or a mapping of `kind` and settings.
        actions: What to play, on seed 1,000,000. By default the player walks, digs and builds for 220 ticks. Only
            the parts of the judge that these actions reach are checked.

    Raises:
        AssertionError: With one line that says what is wrong and how to mend it.
    """
    settings = dict(task) if isinstance(task, Mapping) and "kind" in task else {"kind": task}
    spec = settings.pop("kind")
    start = settings.pop("start", None)
    with _blamed_on("the task" if isinstance(spec, Mapping) else getattr(spec, "__name__", str(spec))):
        flat = [CODECS["flat"].encode(action) for action in actions or _wandering(220)]
        checker = _Checker(make_task(spec, settings), start, flat)
        checker.check_settings()
        checker.check_start()
        checker.check_determinism()
        checker.check_steps()
        checker.check_watching()
        checker.check_snapshots()
        checker.check_batch()
        checker.check_replay()
