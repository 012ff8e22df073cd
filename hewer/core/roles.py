"""The base classes of planners and controllers. They declare every member that Hewer ever asks of one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from hewer.core.action import Action
from hewer.core.mission import Mission
from hewer.core.observation import MODES
from hewer.core.options import OPTIONS, Option, Outcome
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance

Decision = Option | Mapping[str, Any] | None
"""A planner's answer: an option, a mapping such as `{"option": "collect", "item": "log"}`, or None for "done"."""


class GiveUp(Exception):
    """Raised by a planner that has no way forward. The message says why, and becomes the agent's `stop_reason`."""


class Part:
    """What planners and controllers have in common. Every member has a default, and there is no `__init__` to call."""

    name: str = "Part"
    """What results call it. A class that does not set one is called by its own name, and not by its parent's."""
    assists: Collection[str] = ()
    """Any help that it gets beyond its observations, for the results to name."""
    max_call_seconds: float | None = None
    """The longest that one call may rightly take. If set, it replaces the watchdog's default limit."""
    may_block: bool = True
    """Whether a call may wait on something outside Python, such as a socket, and so needs a thread of its own.

    A class that only computes may set it to False, which saves two thread switches a call. A subclass does not
    inherit that promise, since it adds code of its own.
    """
    parts: Sequence[object] = ()
    """The objects that it hands its work to. A run's fingerprint covers their code too."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" not in vars(cls) and isinstance(cls.name, str):
            cls.name = cls.__name__
        if "may_block" not in vars(cls):
            cls.may_block = True

    def reset(self, mission: Mission) -> None:
        """Forget the last episode and prepare for a new one. Seed any random choices from `mission.seed`."""

    def metrics(self) -> dict[str, float]:
        """Its own counts for the episode so far. They are added to the episode's result."""
        return {}

    def log_fields(self) -> dict[str, Any]:
        """Plain JSON to add to a line of the decision log.

        A planner is asked after each decision, and a controller when each option ends.
        """
        return {}

    def provenance(self) -> Provenance:
        """Any weights, prompts and training worlds that it was made from, for a study to freeze and check."""
        return Provenance()

    def dump_memory(self) -> dict[str, Any]:
        """What it could not learn again by looking, such as which blocks it placed, as plain JSON.

        Explorations and teams save their controllers' state with the world, so that they can be resumed.
        """
        return {}

    def load_memory(self, state: dict[str, Any], /) -> None:
        """Take up what `dump_memory` returned. It is called after `reset`."""


class Planner(Part, ABC):
    """Chooses one option at a time. A subclass must define `decide`."""

    required_options: Collection[str] = ()
    """The names of the options that it cannot do without. `make_agent` refuses a controller that lacks one."""
    _controller_cannot: Callable[[Option], str | None] | None = None

    @abstractmethod
    def decide(self, now: Percept, last: Outcome | None) -> Decision:
        """Choose the next option. It is called at the start of an episode, and whenever its last option has ended.

        Args:
            now: The latest observation.
            last: How its previous option ended, or None if this is the first decision.

        Returns:
            An `Option`, or a mapping such as `{"option": "collect", "item": "log", "n": 3}`, or None if the mission is
            complete.

        Raises:
            GiveUp: If it sees no way forward.
        """

    def on_tick(self, now: Percept) -> None:
        """Hear every tick's observation, during options too, and before any decision on that tick.

        It is for keeping a memory. No watchdog guards it, so it must be quick.
        """

    def ready(self, now: Percept, last: Outcome | None) -> bool:
        """Whether to call `decide` on this tick. Until then the player stands still, under the safety layer's watch."""
        return True

    def interrupt_reason(self, now: Percept, running: Option) -> str | None:
        """A reason to interrupt the running option and decide again, or None. It is asked once a second."""
        return None

    def planned_options(self, now: Percept) -> Collection[Option]:
        """The options that it knows on the first tick it will need. If one cannot be done, the run is refused."""
        return ()

    def cannot(self, option: Option) -> str | None:
        """Why the agent's controller or backend can never do an option, or None. It is for the planner to call."""
        return self._controller_cannot(option) if self._controller_cannot else None

    def bind_controller(self, cannot: Callable[[Option], str | None]) -> None:
        """Take the function that answers `cannot`. The agent calls this once, when it is made.

        A planner that hands its decisions to another should pass the function on.
        """
        self._controller_cannot = cannot


class Controller(Part, ABC):
    """Turns the running option into one action a tick. A subclass must define `act`.

    It never says that it has succeeded: the option's own test does, and `act` is then no longer called.
    """

    options: Collection[str] = OPTIONS
    """The names of the options that it can do. By default that is all of them."""
    observations: Collection[str] = MODES
    """The values of the env's `obs` that it can work from. By default that is all of them."""
    needs_commands: bool = False
    """Whether it gives inventory commands, for which the `vpt` action format has no room."""
    state: str = ""
    """What it is doing within the running option, such as "chopping", for status reports."""
    rate: str = "20 Hz"
    """The most often that it can act on a new observation, in words for a study's report."""
    looked: int | None = None
    """The tick of the observation that its latest action follows from, if not the latest; -1 before there is one."""
    latency: float | None = None
    """The seconds from that observation to the action, if `act` did not wait for it."""

    def start(self, option: Option) -> None:
        """Drop whatever it was doing and take up an option. The option's precondition has been checked."""

    @abstractmethod
    def act(self, now: Percept) -> Action:
        """Choose one tick's keys, camera turn and command for the running option.

        Args:
            now: The latest observation.

        Raises:
            OptionFailed: To give the option up. The planner is told the message, and decides again.
        """

    def cannot(self, option: Option) -> str | None:
        """Why it could not do this option in any state, though its name is in `options`; or None."""
        return None


def parts_of(part: object) -> list[object]:
    """A planner or a controller, followed by everything that it is made of."""
    inner = part.parts if isinstance(part, Part) else ()
    return [part, *(leaf for one in inner for leaf in parts_of(one))]


def summed(parts: Iterable[Part]) -> dict[str, float]:
    """The metrics of some planners or controllers. Where two count the same thing, such as model calls, they add."""
    totals: dict[str, float] = {}
    for part in parts:
        for key, value in part.metrics().items():
            totals[key] = totals[key] + value if key in totals else value
    return totals
