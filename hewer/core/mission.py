"""What an agent is told at the start of an episode."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Mission:
    """A task's goal and rules. It holds nothing about the world beyond where the player starts."""

    task: str
    """The name of the task, such as "Obtain"."""
    text: str
    """The goal in words, as a language model is given it."""
    home: Point
    """Where the player starts, and where `return_home` leads."""
    seed: int = 0
    """For the agent's own random choices: a hash of the world's seed."""
    max_ticks: int | None = None
    """The episode's time limit, if it has one."""
    items: Mapping[str, int] = field(default_factory=dict)
    """Items, or groups such as `log`, to be holding, and how many in all."""
    target: Point | None = None
    """Where to be at the end, if that matters."""
    within: float = 2.0
    """How many blocks from `target`, or from `home`, count as being there."""
    protect_radius: float = 0.0
    """No block may be removed within this horizontal distance of home."""
    survive: bool = False
    """Whether the goal is to be alive at the time limit."""
    mobs: bool = False
    """Whether monsters spawn."""
    lacks: tuple[str, ...] = ()
    """The names of the options that cannot be done on this backend."""
    unread: str = ""
    """The words of the goal that the judge could not read exactly. If there are any, the episode cannot succeed."""

    def to_dict(self) -> dict[str, Any]:
        """The fields, as they are stored in snapshots and replays."""
        # These two are seldom set, and without them a stored mission stays as older releases wrote it.
        return {key: value for key, value in asdict(self).items() if value or key not in ("lacks", "unread")}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Mission":
        """A mission from what `to_dict` gave, even after a trip through JSON."""
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in data.items()
        }
        return cls(**fields)
