"""Hewer: build and compare hierarchical Minecraft agents. Importing it registers the Gymnasium ids."""

from importlib import import_module
from typing import Any

import gymnasium

__version__ = "0.1.0"

TASK_NAMES = ("Treechop", "Navigate", "Harvest", "Obtain", "ObtainDiamond", "Survive", "Sandbox", "Goal")
IDS = tuple(f"hewer/{name}-v0" for name in TASK_NAMES)

for _id, _name in zip(IDS, TASK_NAMES, strict=True):
    gymnasium.register(
        _id,
        entry_point="hewer.envs.env:HewerEnv",
        vector_entry_point="hewer.envs.vector:HewerVectorEnv",
        kwargs={"task": _name},
        # Gymnasium's wrappers would refuse a step after `restore`, and cost as much as a tick does.
        order_enforce=False,
        disable_env_checker=True,
    )

_LAZY = {"make_agent": "hewer.agent", "HewerError": "hewer.core.errors"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'hewer' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
