"""Makes a task from what a user calls it, and finds the task of a stored file again."""

import os
import sys
from collections.abc import Mapping
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.registry import TASKS, is_path, path_of
from hewer.core.settings import REQUIRED, refuse_unknown, settings_of
from hewer.envs.suite.catalogue import looks_like_task_name
from hewer.envs.tasks.base import Task, as_dataclass

TaskSpec = str | os.PathLike[str] | Mapping[str, Any] | type[Task] | Task
"""A registered name, `module:Class` or the class itself; a YAML file's path or its mapping; a suite task's name such as
`build/3`; or a task, whose class and settings are taken."""

_UNLISTED = {"DataTask": "hewer.envs.tasks.data_task:DataTask", "SuiteTask": "hewer.envs.suite.task:SuiteTask"}
"""These cannot be made without a `task=`, so they have no Gymnasium id. Stored files know them by these names."""

_ENV_SETTINGS = ("obs", "actions", "repeat", "worlds", "size", "look", "backend", "start", "render_mode", "render_size")
"""The env takes these for itself, so a task cannot have settings of these names."""


def make_task(spec: TaskSpec, settings: Mapping[str, Any]) -> Task:
    """Make a task. Every env does so through this function.

    Args:
        spec: Which task.
        settings: Values for its fields.

    Raises:
        HewerError: If the task or a setting is unknown, or a value will not do.
    """
    kind, settings = _class_and_settings(spec, settings)
    known = settings_of(kind)  # type: ignore[arg-type]
    refuse_unknown(f"{kind.name} setting", settings, [*known, *_ENV_SETTINGS])
    for name, setting in known.items():
        if name in _ENV_SETTINGS:
            raise HewerError(f"the env takes {name} for itself; give that field of {kind.name} another name")
        if setting.default is REQUIRED and name not in settings:
            raise HewerError(f"the task {kind.name} needs the setting {name!r}")
    return kind(**{name: known[name].check(value) for name, value in settings.items()})


def _class_and_settings(spec: TaskSpec, settings: Mapping[str, Any]) -> tuple[type[Task], Mapping[str, Any]]:
    if isinstance(spec, Task):
        return type(spec), {**spec.settings(), **settings}
    if looks_like_task_name(spec):
        return TASKS.class_in(_UNLISTED["SuiteTask"]), {**settings, "task": spec}
    is_file = isinstance(spec, str) and not is_path(spec) and any(mark in spec for mark in "./\\")
    if is_file or isinstance(spec, Mapping | os.PathLike):
        return TASKS.class_in(_UNLISTED["DataTask"]), {**settings, "task": spec}
    if not isinstance(spec, str | type):
        raise HewerError(
            f"task= takes a task's name, a YAML file, a mapping, 'module:Class' or a subclass of Task, not {spec!r:.60}"
        )
    return as_dataclass(TASKS.class_in(spec)), settings


def task_id(kind: type[Task]) -> str:
    """What a stored file calls a task: its name if it is built in, and otherwise `module:Class`."""
    if kind.__module__.startswith("hewer.") and (kind.name in TASKS or kind.name in _UNLISTED):
        return kind.name
    return path_of(kind).replace("__mp_main__:", "__main__:")


def stored_task(stored_id: str, name: str) -> type[Task]:
    """The class of a task that a stored file names.

    Args:
        stored_id: What `task_id` gave when the file was written.
        name: The task's name. A task that is registered under it serves if the class has moved.

    Raises:
        HewerError: If it cannot be found, with what to do about that.
    """
    if stored_id in _UNLISTED:
        return TASKS.class_in(_UNLISTED[stored_id])
    module = stored_id.partition(":")[0]
    # Importing a `__main__` would run a program.
    is_program = module.rpartition(".")[2] == "__main__"
    why = "it is not registered"
    if is_path(stored_id) and (module in sys.modules or not is_program):
        try:
            return TASKS.class_in(stored_id)
        except HewerError as error:
            why = str(error).rpartition("': ")[2]
    if name in TASKS and (stored_id == name or task_id(TASKS[name]) != name):
        return TASKS[name]
    if is_program or "<locals>" in stored_id:
        raise HewerError(
            f"the task {name} was defined in a script, a notebook or a function, so it cannot be imported; "
            "register it with @hewer.register_task in the program that opens this file"
        )
    advice = f"put the folder that holds {module} on PYTHONPATH" if ":" in stored_id else "import its module first"
    raise HewerError(f"this was recorded in the task {stored_id:.80}, which cannot be loaded ({why}); {advice}")
