"""Makes a task from what a user calls it, and finds the task of a stored file again."""

import sys
from collections.abc import Mapping
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.registry import TASKS, is_path, path_of
from hewer.core.settings import REQUIRED, refuse_unknown, settings_of
from hewer.envs.tasks.base import Task, as_dataclass

TaskSpec = str | type[Task]
"""A registered name, `module:Class`, or the class itself."""

_ENV_SETTINGS = ("obs", "actions", "size", "backend", "start", "render_mode", "render_size")
"""The env takes these for itself, so a task cannot have settings of these names."""


def make_task(spec: TaskSpec, settings: Mapping[str, Any]) -> Task:
    """Make a task. Every env does so through this function.

    Args:
        spec: Which task.
        settings: Values for its fields.

    Raises:
        HewerError: If the task or a setting is unknown, or a value will not do.
    """
    if not isinstance(spec, str | type):
        raise HewerError(f"task= takes a task's name, 'module:Class' or a subclass of Task, not {spec!r:.60}")
    kind = as_dataclass(TASKS.class_in(spec))
    known = settings_of(kind)  # type: ignore[arg-type]
    refuse_unknown(f"{kind.name} setting", settings, [*known, *_ENV_SETTINGS])
    for name, setting in known.items():
        if name in _ENV_SETTINGS:
            raise HewerError(f"the env takes {name} for itself; give that field of {kind.name} another name")
        if setting.default is REQUIRED and name not in settings:
            raise HewerError(f"the task {kind.name} needs the setting {name!r}")
    return kind(**{name: known[name].check(value) for name, value in settings.items()})


def task_id(kind: type[Task]) -> str:
    """What a stored file calls a task: its name if it is built in, and otherwise `module:Class`."""
    if kind.__module__.startswith("hewer.") and kind.name in TASKS:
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
