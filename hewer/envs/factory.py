"""The entry point of every `hewer/...` id. It makes the env that suits the backend."""

import sys
from typing import Any

from hewer.envs.backends.base import SIM, backend_name
from hewer.envs.backends.env import GameEnv
from hewer.envs.env import HewerEnv
from hewer.envs.step_limit import given_to_make
from hewer.envs.tasks import TaskSpec


def make_env(task: TaskSpec, *, backend: Any = SIM, **arguments: Any) -> HewerEnv:
    """Make a single env. `gym.make` calls this.

    Args:
        task: As for `HewerEnv`.
        backend: `sim`, a backend's name or class, or a mapping of its `kind` and settings.
        **arguments: Those of `HewerEnv`, and the task's settings.

    Raises:
        HewerError: If a name is unknown, or a value will not do.
    """
    arguments.setdefault("max_episode_steps", given_to_make(sys._getframe(1)))
    if backend_name(backend) == SIM:
        return HewerEnv(task, **arguments)
    return GameEnv(task, backend=backend, **arguments)


# Gymnasium reads an entry point's render modes here, and offers `human` and `rgb_array_list` on top of them.
make_env.metadata = HewerEnv.metadata  # type: ignore[attr-defined]
