"""Tasks: the base class, the built-in ones, and the registry that finds one by name."""

from hewer.core.registry import TASKS
from hewer.envs.tasks.base import Sandbox, Survive, Task, state_field
from hewer.envs.tasks.data_task import DataTask
from hewer.envs.tasks.factory import TaskSpec, make_task
from hewer.envs.tasks.goal import Goal
from hewer.envs.tasks.harvest import Harvest
from hewer.envs.tasks.navigate import Navigate
from hewer.envs.tasks.obtain import Obtain, ObtainDiamond, Treechop

__all__ = [
    "TASKS",
    "DataTask",
    "Goal",
    "Harvest",
    "Navigate",
    "Obtain",
    "ObtainDiamond",
    "Sandbox",
    "Survive",
    "Task",
    "TaskSpec",
    "Treechop",
    "make_task",
    "state_field",
]
