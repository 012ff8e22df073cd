"""The tasks, by name."""

from collections.abc import Mapping
from typing import Any

from hewer.core.errors import unknown
from hewer.envs.tasks.base import Sandbox, Survive, Task
from hewer.envs.tasks.goal import Goal
from hewer.envs.tasks.harvest import Harvest
from hewer.envs.tasks.navigate import Navigate
from hewer.envs.tasks.obtain import Obtain, ObtainDiamond, Treechop

TASKS: dict[str, type[Task]] = {
    task.__name__: task for task in (Treechop, Navigate, Harvest, Obtain, ObtainDiamond, Survive, Sandbox, Goal)
}
_ENV_SETTINGS = ("obs", "actions", "size", "backend", "start", "render_mode", "render_size")


def make_task(name: str, settings: Mapping[str, Any]) -> Task:
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    known = TASKS[name].setting_names()
    for key in settings:
        if key not in known:
            raise unknown(f"{name} setting", key, [*known, *_ENV_SETTINGS])
    return TASKS[name](**settings)
