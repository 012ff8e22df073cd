"""What a real game must be to an env, and how one is named."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from hewer.core.action import Action
from hewer.core.errors import HewerError, choose, unknown
from hewer.core.observation import FOV
from hewer.envs.tasks import Task

BACKENDS = {
    "sim": "",
    "minerl": "hewer.envs.backends.minerl:MineRL",
    "mineflayer": "hewer.envs.backends.mineflayer:Mineflayer",
}


class Ended(Exception):
    """The game has gone. The message is the episode's stop reason."""


def backend_name(backend: Any) -> str:
    """From a name, or from a mapping of `kind` and settings."""
    if isinstance(backend, Mapping) and "kind" not in backend:
        raise HewerError(f"a backend's settings need a 'kind': one of {', '.join(BACKENDS)}")
    return choose("backend", backend["kind"] if isinstance(backend, Mapping) else backend, BACKENDS)


class Backend:
    """Making one launches nothing. It keeps `mirror` true to the game, as far as it can know."""

    name: str
    about: str
    """What results say that they were measured on."""
    modes: tuple[str, ...]
    mode = "pixels"
    """The one that the env was asked for."""
    why_not = ""
    """Why it serves no other observation mode."""
    lacks: tuple[str, ...] = ()
    """The options that cannot be done in it."""
    live = False
    """Whether its world runs on by itself."""
    cause_of_death = "unknown"
    fault: str | None = None
    """What the game did wrong on the latest tick, short of ending, such as a server that forbids digging."""
    fov = FOV
    """The degrees that the height of its picture spans."""

    def __init__(self) -> None:
        from hewer.world.mirror import Mirror

        self.mirror = Mirror()

    def check(self, task: Task, given: Mapping[str, Any]) -> None:
        """Raise `HewerError` if it cannot judge this task, or cannot take these reset options that a user gave."""

    def begin(self, seed: int, task: Task, start: Mapping[str, Any]) -> None:
        """Start an episode, launching or joining if need be. Raises `SetupError` if it cannot."""
        raise NotImplementedError

    def advance(self, action: Action) -> None:
        """Play a tick. Raises `Ended`, with the mirror as it was, if the game has gone."""
        raise NotImplementedError

    def picture(self) -> np.ndarray | None:
        """The game's own frame, if it gives one."""
        return None

    def info(self) -> dict[str, Any]:
        return {}

    def close(self) -> None:
        pass


def make_game(backend: Any) -> Backend:
    module, _, name = BACKENDS[backend_name(backend)].partition(":")
    kind = getattr(import_module(module), name)
    settings = {key: value for key, value in backend.items() if key != "kind"} if isinstance(backend, Mapping) else {}
    for key in settings.keys() - (accepted := inspect.signature(kind).parameters).keys():
        raise unknown(f"setting of the {kind.name} backend", key, accepted)
    game: Backend = kind(**settings)
    return game
