"""What a bot is for, and what it may do."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hewer.core.options import Option
from hewer.core.percept import Percept
from hewer.core.rules import members

COMMON = (
    "go_to",
    "explore",
    "return_home",
    "flee",
    "eat",
    "shelter",
    "give",
    "deposit",
    "withdraw",
    "equip",
    "drop",
    "wait",
    "look",
)
"""The options that every role may use."""
PROJECTS = ("stash", "house", "lights", "farm", "patrol", "scout")
RAW = ("beef", "porkchop", "mutton")
KINDS = {"meat": RAW, "cooked_meat": tuple(f"cooked_{raw}" for raw in RAW)}
"""Goods that the team counts together."""


def kinds(name: str) -> tuple[str, ...]:
    """The items that a name such as `meat` or `log` stands for."""
    return KINDS.get(name) or members(name)


def held(now: Percept, name: str) -> int:
    return sum(now.inventory.get(item, 0) for item in kinds(name))


@dataclass(frozen=True)
class Role:
    """One bot's job."""

    name: str
    role: str
    character: str = ""
    leash: float = 200
    """How many blocks from home it may go."""
    options: tuple[str, ...] = ()
    """The options that it may use beyond the common ones."""
    kit: tuple[str, ...] = ()
    """The tools that it wants, in order."""
    supplies: Mapping[str, int] = field(default_factory=dict)
    """What it produces for the team, and how many it keeps the stash stocked with."""
    projects: tuple[str, ...] = ()
    voice: str = "en_US-ljspeech-medium"
    pitch: float = 1

    @property
    def allowed(self) -> tuple[str, ...]:
        """The names of all its options. A role that may collect may also dig one cell."""
        digging = ("dig",) if "collect" in self.options else ()
        return tuple(dict.fromkeys((*self.options, *digging, *COMMON)))

    @property
    def introduction(self) -> str:
        """How its model's instructions open."""
        return f"You are {self.name}, the {self.role} of a team of bots in Minecraft. {self.character}".strip()

    def refusal(self, option: Option) -> str | None:
        """Why this role may not use an option, or None if it may."""
        return None if option.name in self.allowed else f"the {self.role} may not {option.name}"
