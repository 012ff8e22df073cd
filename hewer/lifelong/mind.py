"""The mind, which proposes tasks, writes programs and judges them, and the records that the learner gives it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hewer.core.registry import Registry
from hewer.core.roles import Part
from hewer.lifelong import conditions
from hewer.lifelong.facts import Fact, fact
from hewer.programs.library import Skill

Objection = Callable[[str], str | None]
"""Says why a task would be refused, if it would."""


class LearningTask(NamedTuple):
    """A task in words, such as "get 3 iron_ore"."""

    text: str
    items: Mapping[str, int] = {}
    """What must be held at its end, if that is all that it asks."""
    condition: Mapping[str, Any] | None = None
    """For any other task that the world can judge: what wins it, as a task's file would say. No prompt holds this."""

    @property
    def item(self) -> str | None:
        """Its item, if it asks for exactly one."""
        return next(iter(self.items)) if len(self.items) == 1 else None

    @property
    def n(self) -> int | None:
        """How many of that item it asks for, or how many times it asks for one deed."""
        if self.condition:
            return conditions.repeats(self.condition)
        return self.items[self.item] if self.item else None

    @property
    def uses(self) -> dict[str, int]:
        """The items that a deed takes, such as the blocks of a wall."""
        used = conditions.items_used(self.condition) if self.condition else {}
        return {item: n for item, n in used.items() if fact(item)}


@dataclass(frozen=True)
class PlayerState:
    """The player's state, made from observations alone."""

    biome: str = "forest"
    time: int = 0
    health: float = 20
    food: float = 20
    position: Sequence[int] = (0, 64, 0)
    equipment: Sequence[str] = ()
    inventory: Mapping[str, int] = field(default_factory=dict)
    blocks: Sequence[str] = ()
    earlier_blocks: Sequence[str] = ()
    entities: Sequence[str] = ()
    text: str = ""
    """The state as the text interface tells it, with the places of blocks and the ids of entities."""


@dataclass(frozen=True)
class Prospects:
    """What a mind is told when it is to propose a task."""

    situation: PlayerState
    held: Sequence[str]
    """Every item that has been held."""
    completed: Sequence[str]
    failed: Sequence[str]
    recipes: Sequence[str]
    finds: Sequence[str]
    open_items: Sequence[str]
    """Those that have never been held, and are not put off."""


@dataclass(frozen=True)
class Feedback:
    """What came of one attempt at a task."""

    code: str
    error: str = ""
    printed: str = ""
    gained: Mapping[str, int] = field(default_factory=dict)
    critique: str = ""
    outcomes: Sequence[str] = ()
    """For each option that ran: how it ended and why, and what it dug, placed, killed, gained and used up."""


@dataclass(frozen=True)
class ProgramRequest:
    """What a mind is told when it is to write a program."""

    task: LearningTask
    situation: PlayerState
    facts: Sequence[Fact]
    skills: Sequence[Skill]
    """The best record first."""
    feedback: Feedback | None = None
    repair: bool = False
    """Whether the feedback's code is a stored skill, which must keep its name and parameters."""


class Verdict(NamedTuple):
    """The critic's judgement of an attempt, with advice for the next."""

    success: bool
    critique: str = ""


class Mind(Part):
    """Does the learner's thinking. Subclass it to bring your own.

    Any of its four main methods may raise `hewer.llm.client.NoAnswer`.
    """

    def propose(self, prospects: Prospects, objection: Objection) -> str:
        """The next task, in words. It should be one to which there is no `objection`."""
        raise NotImplementedError

    def split(self, task: LearningTask, facts: Sequence[Fact], lacking: Mapping[str, int]) -> list[str]:
        """The tasks to do before a hard one.

        Args:
            task: The hard task.
            facts: How the items that it names are got.
            lacking: What it needs that is not held and that no skill gets, with how many to be holding.
        """
        raise NotImplementedError

    def write(self, request: ProgramRequest) -> str:
        """Text that holds a Python function for the task, perhaps in a fenced block."""
        raise NotImplementedError

    def judge(self, task: LearningTask, situation: PlayerState, feedback: Feedback) -> Verdict:
        """Whether an attempt did its task, given the situation after it."""
        raise NotImplementedError

    def log_fields(self) -> dict[str, Any]:
        """What to add to an iteration's line in the log. `calls` is its calls to a model since it was last asked."""
        return {"calls": []}

    def resume(self, metrics: Mapping[str, float]) -> None:
        """Go on counting from the metrics that were saved with the run."""


MINDS: Registry[Mind] = Registry("mind", "hewer.lifelong.mind:Mind")
MINDS.register("hewer.lifelong.llm_mind:ModelMind", name="llm")
MINDS.register("hewer.lifelong.rules:RuleMind", name="rules")


def make_mind(spec: Any) -> Mind:
    """Build a mind.

    Args:
        spec: `llm`, `rules`, `module:Class`, or a mapping of settings whose `kind` is `llm` unless it says otherwise.
            A `Mind` is returned as it is.

    Raises:
        HewerError: If the kind or a setting will not do.
    """
    if isinstance(spec, Mind):
        return spec
    return MINDS.build({"kind": "llm", **spec} if isinstance(spec, Mapping) else spec)
