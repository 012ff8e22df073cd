"""The contract of a backend, which is a real game behind an env, and how one is named and made."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hewer.core.action import Action
from hewer.core.errors import HewerError, unknown
from hewer.core.observation import FOV
from hewer.core.registry import BACKENDS, is_path
from hewer.envs.tasks import Task
from hewer.world.mirror import Mirror

SIM = "sim"
"""What `backend=` calls the simulator. It is not a `Backend`: it needs no mirror, and it steps whole batches."""


class Ended(Exception):
    """The game has gone. The message is the episode's stop reason."""


class Backend:
    """A real game that an env can play. Its constructor's arguments are its settings, and it launches nothing.

    A backend copies what the game reports into `mirror`, a simulated world that is never stepped. Observations and
    the task's judge read the mirror, so they work as they do in the simulator.
    """

    name: str = "Backend"
    """What configs and errors call it. By default it is the name of the class."""
    about: str = ""
    """What results say that they were measured on. By default it is the name."""
    modes: tuple[str, ...] = ("pixels", "state", "both")
    """The observation modes that it serves."""
    mode = "pixels"
    """The one that the env was asked for."""
    why_not = ""
    """Why it serves no other observation mode."""
    lacks: tuple[str, ...] = ()
    """The options that cannot be done in it."""
    events: frozenset[str] = frozenset({"hurt"})
    """The kinds of event that it notes in the mirror. A task that needs another is refused. The env notes `hurt`."""
    live = False
    """Whether its world runs on by itself."""
    cause_of_death = "unknown"
    fault: str | None = None
    """What the game did wrong on the latest tick, short of ending, such as a server that forbids digging."""
    fov = FOV
    """The degrees that the height of its picture spans."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" not in vars(cls):
            cls.name = cls.__name__

    def __init__(self) -> None:
        self.mirror = Mirror()

    def check(self, task: Task, given: Mapping[str, Any]) -> None:
        """Refuse what the game cannot do. The env calls this when it is made, and at each reset.

        Args:
            task: The task to be judged.
            given: The reset options that the user gave.

        Raises:
            HewerError: If it cannot judge the task, or cannot take one of the options.
        """

    def begin(self, seed: int, task: Task, start: Mapping[str, Any]) -> None:
        """Start an episode, launching or joining the game if need be, and fill the mirror.

        Args:
            seed: The world's seed, if the game takes one.
            task: The task, which has not yet begun.
            start: The reset options: the task's own, with the user's over them.

        Raises:
            SetupError: If the episode cannot be started.
        """
        raise NotImplementedError

    def advance(self, action: Action) -> None:
        """Play one tick, and bring the mirror up to date.

        Raises:
            Ended: If the game has gone. The mirror must be left as it was.
        """
        raise NotImplementedError

    def picture(self) -> np.ndarray | None:
        """The game's own frame, if it gives one. Otherwise the env draws the mirror."""
        return None

    def info(self) -> dict[str, Any]:
        """Keys to add to the env's `info`."""
        return {}

    def close(self) -> None:
        """Leave the game. A later `begin` must be able to start it again."""


def backend_name(backend: Any) -> str:
    """`sim`, or the registered name or `module:Class` of a backend. It imports nothing.

    Args:
        backend: A name, `module:Class`, a class, or a mapping of `kind` and settings.

    Raises:
        HewerError: If it names no backend.
    """
    names = [SIM, *BACKENDS]
    if isinstance(backend, Mapping) and "kind" not in backend:
        raise HewerError(f"a backend's settings need a 'kind': one of {', '.join(names)}")
    kind = backend["kind"] if isinstance(backend, Mapping) else backend
    if isinstance(kind, type) or is_path(kind):
        return BACKENDS.name_in(kind)
    if str(kind).strip().lower() == SIM:
        if isinstance(backend, Mapping) and len(backend) > 1:
            raise HewerError("the sim backend takes no settings")
        return SIM
    try:
        return BACKENDS.registered_name(kind)
    except HewerError:
        raise unknown("backend", kind, names) from None


def make_game(backend: Any) -> Backend:
    """Make a backend from anything that `backend_name` takes, except `sim`.

    Raises:
        HewerError: If the backend or a setting is unknown, or a value will not do.
    """
    return BACKENDS.build(backend)
