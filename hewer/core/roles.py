"""What it takes to be a planner or a controller. Subclass these, or give an object the same members."""

from collections.abc import Collection, Iterable
from typing import Any

from hewer.core.action import Action
from hewer.core.mission import Mission
from hewer.core.observation import MODES
from hewer.core.options import OPTIONS, Option, Outcome
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance


class GiveUp(Exception):
    """A planner has no way forward. The message says why."""


class Planner:
    name = "custom"
    options: Collection[str] = ()
    """The options that it cannot do without."""
    assists: Collection[str] = ()
    """Any help that it gets beyond its observations, for the results to name."""

    def cannot(self, option: Option) -> str | None:
        """Why the controller cannot do an option. `make_agent` puts the agent's own method here."""
        return None

    def planned_options(self, now: Percept) -> Collection[Option]:
        """The options that it already knows it will need. The run is refused if the controller cannot do one."""
        return ()

    def reset(self, mission: Mission) -> None:
        """Forget the last episode."""

    def ready(self, now: Percept, last: Outcome | None) -> bool:
        """Asked before each decision. While it says no, the player stands still, and the safety layer keeps watch."""
        return True

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        """The next option, or None when the mission is complete."""
        raise NotImplementedError

    def interrupt_reason(self, now: Percept, running: Option) -> str | None:
        """Asked once a second: a reason to interrupt the running option and decide again."""
        return None

    def log_fields(self) -> dict[str, Any]:
        """How it came to its latest decision, as plain JSON for that decision's line in the log."""
        return {}

    def metrics(self) -> dict[str, float]:
        """Its own counts for the episode, for the results."""
        return {}

    def provenance(self) -> Provenance:
        """Any weights, prompts and training worlds, for a study to freeze and check."""
        return Provenance()


class Controller:
    name = "custom"
    observations: Collection[str] = MODES
    options: Collection[str] = tuple(OPTIONS)
    needs_commands = False
    """Whether it gives inventory commands, for which the `vpt` action format has no room."""
    assists: Collection[str] = ()
    state = ""
    """What it is doing within the current option, for status reports."""
    rate = "20 Hz"
    """The most often that it can act on a new observation."""
    looked: int | None = None
    """The tick of the observation that its latest action follows from, if not the latest; -1 before there is one."""
    latency: float | None = None
    """The seconds from that observation to the action, if `act` did not wait for it."""

    def reset(self, mission: Mission) -> None:
        """Forget the last episode."""

    def cannot(self, option: Option) -> str | None:
        """Why it cannot do an option in any state, beyond what `options` says."""
        return None

    def start(self, option: Option) -> None:
        """Drop whatever it was doing and take up an option."""

    def act(self, now: Percept) -> Action:
        """One tick of the current option. Raises `OptionFailed` to give up."""
        raise NotImplementedError

    def state_dict(self) -> dict[str, Any]:
        """What it could not learn again by looking, such as which blocks it placed, as plain JSON to be saved."""
        return {}

    def load_state_dict(self, notes: dict[str, Any]) -> None:
        """After a reset, take up some notes."""

    def log_fields(self) -> dict[str, Any]:
        """Plain JSON to add to the log's line for the option that has just ended."""
        return {}

    def metrics(self) -> dict[str, float]:
        """Its own counts for the episode, for the results."""
        return {}

    def provenance(self) -> Provenance:
        """Any weights, prompts and training worlds, for a study to freeze and check."""
        return Provenance()


def summed(parts: Iterable[object]) -> dict[str, float]:
    """The metrics of some planners or controllers. Where two count the same thing, such as model calls, they add."""
    totals: dict[str, float] = {}
    for part in parts:
        for key, value in getattr(part, "metrics", dict)().items():
            totals[key] = totals[key] + value if key in totals else value
    return totals
