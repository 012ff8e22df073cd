"""What a run shows to whoever is watching it, and what it takes back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from hewer.core.rules import DAY
from hewer.world.worlds import Worlds

_MIDNIGHT_TO_DAWN = 6000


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
    delay: Callable[[], str] = lambda: ""
    """What may be holding the world up, if it is known. It is called on any thread."""


class Ending(NamedTuple):
    """How an episode, or a team's task, has ended."""

    title: str
    """Such as `seed 3`."""
    won: bool | None
    """None if it was not judged."""
    words: str
    ticks: int


class Watcher(Protocol):
    def tick(self, show: Show) -> bool:
        """Called once a tick. It returns at once unless the run is paused; False stops the run."""

    def end_episode(self, show: Show, ending: Ending) -> None:
        """Called while the world is still as the episode left it. It may take a few seconds."""

    def end_run(self, state: Literal["finished", "stopped", "failed"], note: str = "") -> None:
        """Called once nothing more will be played. Videos and reports may be still to write."""


class Stopped(KeyboardInterrupt):
    """A watcher has stopped an episode, which therefore has no result."""


def model_delay(failing: str) -> str:
    """The `delay` of a run whose world waits for a model."""
    return f"The model is failing: {failing}" if failing else "The world waits while the model answers."


def card(name: str, worlds: Worlds, player: int, **more: Any) -> dict[str, Any]:
    """What a page shows of one player."""
    truth = worlds.truth(0, player)
    body = {"health": max(truth.health, 0), "food": truth.food, "pos": [round(part, 1) for part in truth.pos]}
    # The simulator's clock counts whole days too, and skips ahead in bed. A real game may give only the time of day.
    since_first_dawn = max(int(worlds.data[0]["time"]), (truth.time - truth.tick) % DAY + truth.tick)
    clock = {"time": truth.time, "day": (since_first_dawn + _MIDNIGHT_TO_DAWN) // DAY + 1}
    return {"name": name, **body, "yaw": round(truth.yaw), "inventory": truth.inventory, **clock, **more}
