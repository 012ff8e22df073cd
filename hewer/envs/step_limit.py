"""Gymnasium's `max_episode_steps`, which takes the place of a task's own time limit, be it shorter or longer."""

from collections.abc import Mapping
from types import FrameType
from typing import Any

import gymnasium as gym

from hewer.core.errors import whole
from hewer.envs.tasks import Task, TaskSpec, make_task
from hewer.envs.tasks.base import MAX_TICKS

NO_LIMIT = -1


def given_to_make(caller: FrameType | None) -> int | None:
    """The `max_episode_steps` that `gym.make` was given, if that is the function which is running in `caller`.

    Gymnasium keeps it from the env and only wraps that in a TimeLimit, which cannot make an episode longer.
    Registering the limit with the id is no way out, since that TimeLimit would then cut a longer `max_ticks`.
    """
    if caller is None or caller.f_code is not gym.make.__code__:
        return None
    steps = caller.f_locals["max_episode_steps"]
    spec = caller.f_locals["id"]
    return spec.max_episode_steps if steps is None and not isinstance(spec, str) else steps


def limited_task(spec: TaskSpec, settings: Mapping[str, Any], steps: int | None, repeat: int = 1) -> Task:
    """The task, with `steps` of `repeat` ticks as its time limit.

    It keeps its own limit if `max_ticks` is given, or if lasting that long is the goal.
    """
    task = make_task(spec, settings)
    if steps is None:
        return task
    ticks = None if steps == NO_LIMIT else repeat * whole("max_episode_steps", steps, 1, MAX_TICKS // repeat)
    return task if task.succeeds_at_time_limit else make_task(spec, {"max_ticks": ticks, **settings})
