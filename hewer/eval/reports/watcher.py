"""What a run shows to whoever is watching it, and what it takes back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from hewer.world.worlds import Worlds


@dataclass
class Show:
    seats: Mapping[str, tuple[Worlds, int]]
    """Each bot's world, and its number there."""
    status: Callable[[], dict[str, Any]]
    """Plain JSON. It is called on the run's own thread."""
    hear: Callable[[str, str], None] = lambda *_: None
    """Takes a viewer's name and message."""
    voices: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Each bot's voice and pitch."""
    rested: Callable[[], None] = lambda: None
    """Called after a pause, which makes no tick late."""


class Watcher(Protocol):
    def tick(self, show: Show) -> bool:
        """Called once a tick. It returns at once unless the run is paused; False stops the run."""


class Stopped(KeyboardInterrupt):
    """A watcher has stopped an episode, which therefore has no result."""


def card(name: str, worlds: Worlds, player: int, **more: Any) -> dict[str, Any]:
    truth = worlds.truth(0, player)
    body = {"health": max(truth.health, 0), "food": truth.food, "pos": [round(part, 1) for part in truth.pos]}
    return {"name": name, **body, "yaw": round(truth.yaw), "inventory": truth.inventory, "time": truth.time, **more}
