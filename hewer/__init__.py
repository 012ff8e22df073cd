"""Hewer: build and compare hierarchical Minecraft agents. Importing it registers the Gymnasium ids."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hewer import builtin  # noqa: F401
from hewer.core import registry
from hewer.core.errors import HewerError, SetupError

if TYPE_CHECKING:
    from hewer.agent import make_agent
    from hewer.core.action import Action
    from hewer.core.mission import Mission
    from hewer.core.options import Claim, Option, OptionFailed, Outcome
    from hewer.core.percept import Percept
    from hewer.core.roles import Controller, GiveUp, Planner
    from hewer.envs.tasks import Task, state_field
    from hewer.eval.records import read_run
    from hewer.world.truth import Truth

    TASK_NAMES: tuple[str, ...]

__version__ = "0.1.0"
__all__ = [
    "TASK_NAMES",
    "Action",
    "Claim",
    "Controller",
    "GiveUp",
    "HewerError",
    "Mission",
    "Option",
    "OptionFailed",
    "Outcome",
    "Percept",
    "Planner",
    "SetupError",
    "Task",
    "Truth",
    "make_agent",
    "read_run",
    "register_backend",
    "register_controller",
    "register_option",
    "register_planner",
    "register_stage",
    "register_task",
    "state_field",
]

register_task = registry.TASKS.register
register_option = registry.OPTIONS.register
register_planner = registry.PLANNERS.register
register_controller = registry.CONTROLLERS.register
register_backend = registry.BACKENDS.register
register_stage = registry.STAGES.register

_MODULES = {
    "Action": "hewer.core.action",
    "Controller": "hewer.core.roles",
    "Claim": "hewer.core.options",
    "GiveUp": "hewer.core.roles",
    "Mission": "hewer.core.mission",
    "Option": "hewer.core.options",
    "OptionFailed": "hewer.core.options",
    "Outcome": "hewer.core.options",
    "Percept": "hewer.core.percept",
    "Planner": "hewer.core.roles",
    "Task": "hewer.envs.tasks",
    "Truth": "hewer.world.truth",
    "state_field": "hewer.envs.tasks",
    "make_agent": "hewer.agent",
    "read_run": "hewer.eval.records",
}
"""Where each name is defined. They are imported on first use, so that `import hewer` is quick."""


def __getattr__(name: str) -> Any:
    if name == "TASK_NAMES":
        return tuple(registry.TASKS)
    if name not in _MODULES:
        raise AttributeError(f"module 'hewer' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
