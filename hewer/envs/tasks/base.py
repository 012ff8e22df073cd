"""What every task is made of, and the two that need nothing more."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import numpy as np

from hewer.core.errors import flag, whole
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.truth import Truth

MAX_TICKS = 2**31


def state_field(value: Any) -> Any:
    """A field of the judge's state, as against a setting. It holds plain JSON, so that snapshots can store it."""
    if isinstance(value, dict):
        return field(init=False, default_factory=dict)
    return field(init=False, default=value)


@dataclass
class Task:
    """One episode's goal and judge. The arguments are its settings; each reset makes a fresh copy from them."""

    max_ticks: int | None = None
    mobs: bool = False
    time: int | None = None

    success: bool = state_field(False)
    watching: bool = state_field(True)
    """Whether to judge the next tick even if the world reports no news."""

    animals: ClassVar[bool] = True
    wooded: ClassVar[bool] = False
    succeeds_at_time_limit: ClassVar[bool] = False
    impossible: ClassVar[bool] = False
    """Whether the `declare` command wins."""

    def __post_init__(self) -> None:
        self.mobs = flag("mobs", self.mobs)
        if self.max_ticks is not None:
            self.max_ticks = whole("max_ticks", self.max_ticks, 1, MAX_TICKS)
        if self.time is not None:
            self.time = whole("time", self.time, 0, 2**40)

    @classmethod
    def setting_names(cls) -> list[str]:
        return [part.name for part in fields(cls) if part.init]

    def options(self) -> dict[str, Any]:
        """The reset options that hold unless the caller gives others."""
        return {"time": self.time}

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        """Take note of the start, and return the task's own fields of the Mission."""
        raise NotImplementedError

    def judge(self, truth: Truth) -> float:
        """The reward for the tick just taken. Sets `success`, which a death on the same tick overrules."""
        self.watching = False
        return 0.0

    def info(self) -> dict[str, Any]:
        return {"success": self.success}


@dataclass
class Sandbox(Task):
    """No goal, no reward, no time limit, and no mobs but those placed."""

    animals = False

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        return {"text": "Do as you like."}


@dataclass
class Survive(Task):
    """Be alive after three days, for a reward of 1."""

    max_ticks: int | None = 72_000
    mobs: bool = True

    succeeds_at_time_limit = True

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        return {
            "text": f"Stay alive for {self.max_ticks:,} ticks." if self.max_ticks else "Stay alive.",
            "survive": True,
        }
