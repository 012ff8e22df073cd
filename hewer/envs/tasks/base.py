"""The contract of a task, and the two tasks that need nothing more."""

import inspect
import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, ClassVar, Self

import numpy as np

from hewer.core.errors import HewerError
from hewer.core.settings import between, settings_of
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.truth import Truth

MAX_TICKS = 2**31
NEVER = 2**62
"""A tick that never comes."""
Ball = tuple[float, float, float, float]
ANYWHERE: Ball = (0.0, 0.0, 0.0, math.inf)
TimeLimit = Annotated[int, between(1, MAX_TICKS)] | None
Reward = Annotated[float, between(0, 1_000_000)]
Tolerance = Annotated[float, between(0.1, 100_000)]


def state_field(value: Any) -> Any:
    """Declare a field that is the judge's memory, and not a setting.

    Args:
        value: What the field holds until `begin` sets it. Each episode gets its own copy.
    """
    return field(init=False, default_factory=lambda: deepcopy(value))


def as_dataclass(kind: type["Task"]) -> type["Task"]:
    """Apply `@dataclass` to a task whose author left it out, since its settings would otherwise be ignored."""
    if "__dataclass_fields__" not in vars(kind):
        try:
            dataclass(kind, kw_only=True)  # type: ignore[call-overload]
        except (TypeError, ValueError) as error:
            raise HewerError(f"the fields of the task {kind.name} do not make a dataclass: {error}") from None
    return kind


@dataclass
class Task:
    """The goal of an episode, and the judge that says when it has been reached.

    A task is a dataclass. Its fields are its settings, which `gym.make` and configs pass by name and which are
    checked against their annotations. A subclass writes `begin` and `judge`. Each reset makes a new instance, so
    nothing is carried from one episode to the next. What the judge stores on `self` is kept in snapshots.

    Args:
        max_ticks: The time limit, or None for no limit.
        mobs: Whether hostile mobs spawn.
        time: The time of day at the start: 0 is dawn, 6000 noon and 12000 dusk.
    """

    max_ticks: TimeLimit = None
    mobs: bool = False
    time: Annotated[int, between(0, 2**40)] | None = None

    success: bool = state_field(False)
    """The verdict. The episode ends on the first tick after which `judge` leaves it true."""
    watching: bool = state_field(True)
    """Whether `judge` runs on every tick. A judge that reads only the player's items, kills and changes to blocks
    may set it to false. It then runs only when one of those has changed, which makes a large batch faster."""

    name: ClassVar[str] = "Task"
    """What results and missions call the task. By default it is the name of the class."""
    animals: ClassVar[bool] = True
    """Whether the terrain has herds of animals."""
    wooded: ClassVar[bool] = False
    """Whether the player starts in a forest."""
    succeeds_at_time_limit: ClassVar[bool] = False
    """Whether being alive at the time limit wins."""
    impossible: ClassVar[bool] = False
    """Whether the `declare` command wins."""
    players: ClassVar[int] = 1
    """How many players a single env has. Those after the first stand still."""

    # These have no annotation, so they are not fields, and a snapshot holds them only once a judge has set them.
    failure = ""
    """A judge sets this to end the episode as a failure, and it becomes the `stop_reason`. It overrules `success`."""
    wake_at = NEVER
    """While `watching` is false, a tick on which `judge` runs whatever has happened."""
    wake_outside = ANYWHERE
    """While `watching` is false, `judge` runs whenever the player's feet are outside this ball: (x, y, z, radius)."""
    wake_for = frozenset[str]()
    """While `watching` is false, `judge` runs when one of these members of `Truth` changes: `food`, `health` rounded
    up, `held`, `biome`, `in_water` or `submerged`."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" not in vars(cls):
            cls.name = cls.__name__
        annotations = dict(inspect.get_annotations(cls))
        for base in [base for base in cls.__bases__ if issubclass(base, Task)]:
            # A dataclass ignores `max_ticks = 500` unless it is annotated again.
            for part in fields(as_dataclass(base)):
                if part.name in vars(cls):
                    annotations.setdefault(part.name, part.type)
        cls.__annotations__ = annotations

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        as_dataclass(cls)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        """Override this to check settings against each other, and call it from there."""
        # A subclass that gives one of these a new default seldom repeats its bounds.
        for name, setting in settings_of(Task).items():
            setattr(self, name, setting.check(getattr(self, name)))

    def settings(self) -> dict[str, Any]:
        """The arguments that would make this task again."""
        return {name: getattr(self, name) for name in self.setting_names()}

    @classmethod
    def setting_names(cls) -> list[str]:
        """The names of the fields that are settings."""
        return [part.name for part in fields(as_dataclass(cls)) if part.init]

    def fresh(self) -> Self:
        """A new instance with the same settings, which shares nothing with this one."""
        return type(self)(**deepcopy(self.settings()))

    @property
    def varies(self) -> bool:
        """Whether `for_seed` gives tasks whose reset options differ from seed to seed."""
        return False

    def for_seed(self, seed: int) -> Self:
        """The instance that plays the episode of a seed."""
        return self.fresh()

    @property
    def events_needed(self) -> frozenset[str]:
        """The kinds of event that the judge reads. A backend that does not report them all refuses the task."""
        return frozenset()

    def fit_to(self, events: frozenset[str]) -> None:
        """Learn which kinds of event a real game reports, before `events_needed` is read. Few tasks need to."""

    def attach(self, observe: Callable[[], dict[str, np.ndarray]]) -> None:
        """Take a function that gives the player's `state` observation, before `begin` or after a restore.

        Few judges need it, since `Truth` says more.
        """

    def options(self) -> dict[str, Any]:
        """Say how the world is set up. The env calls this once, before any reset.

        Returns:
            Reset options such as `inventory`, `scene` and `entities`. Those that the user gives replace them.
        """
        return {"time": self.time}

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        """Note how the episode starts, and tell the agent its goal.

        The env calls this at each reset, after the world is made and before the first observation. It is not called
        when a snapshot is restored.

        Args:
            truth: The world as it really is.
            land: The world's blocks, a chunk at a time, for a task that searches a wide area. `truth.block_at` is
                simpler for a few cells.
            random: Seeded from the episode's seed. Draw every random choice from it.

        Returns:
            Fields of the `Mission`, which is all that the agent is told. `text` is required, and is the goal in
            words. `items`, `target`, `within`, `protect_radius` and `survive` state it in a form that planners with
            no language model can read, and `home` replaces where the player starts. None of them affects the verdict.
        """
        raise NotImplementedError(f"the task {self.name} needs a begin method")

    def judge(self, truth: Truth) -> float:
        """Decide whether the goal has been reached, and set `success`.

        The env calls this after each tick until the episode ends, unless `watching` is false. A death on the same
        tick overrules `success`.

        Args:
            truth: The world after the tick.

        Returns:
            The reward for the tick.
        """
        self._watch_if(False, Task)
        return 0.0

    def info(self) -> dict[str, Any]:
        """The task's part of `info`, at the reset and on every step. It must have `success`."""
        return {"success": self.success}

    def reward_for_ending(self) -> float:
        """What it pays to win by `declare`, or by lasting to the time limit."""
        return 1.0

    def briefing(self) -> dict[str, Any] | None:
        """The definition and hidden facts that a reference planner may be given as an assist, if there are any."""
        return None

    def dump_memory(self) -> dict[str, Any] | None:
        """Override this and `load_memory` if the judge keeps objects of its own. By default `self` is stored."""
        return None

    def load_memory(self, memory: dict[str, Any]) -> None:
        """Take up what `dump_memory` gave."""
        raise NotImplementedError(f"the task {self.name} needs a load_memory method")

    def _watch_if(self, needed: bool, owner: type["Task"]) -> None:
        """Set `watching` as the judge of `owner` needs it, unless a subclass has a judge that may need more."""
        self.watching = needed or type(self).judge is not owner.judge


@dataclass
class Sandbox(Task):
    """No goal, no reward, no time limit, and no mobs but those placed."""

    animals = False

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        return {"text": "Do as you like."}


@dataclass
class Survive(Task):
    """Be alive after three days, for a reward of 1."""

    max_ticks: TimeLimit = 72_000
    mobs: bool = True

    succeeds_at_time_limit = True

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        text = f"Stay alive for {self.max_ticks:,} ticks." if self.max_ticks else "Stay alive."
        return {"text": text, "survive": True}
