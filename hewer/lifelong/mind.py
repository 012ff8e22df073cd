"""What the learner asks of whatever does its thinking, and what it tells it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hewer.core.provenance import Provenance
from hewer.core.registry import Registry
from hewer.lifelong.facts import Fact
from hewer.programs.library import Skill


class Task(NamedTuple):
    text: str
    items: Mapping[str, int] = {}
    """What must be held at its end, if that is all that it asks. The world can check such a task."""

    @property
    def item(self) -> str | None:
        return next(iter(self.items)) if len(self.items) == 1 else None

    @property
    def n(self) -> int | None:
        return self.items[self.item] if self.item else None


@dataclass(frozen=True)
class Situation:
    """It is made from observations alone."""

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


@dataclass(frozen=True)
class Prospects:
    """For choosing a task."""

    situation: Situation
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
    """What came of a round."""

    code: str
    error: str = ""
    printed: str = ""
    gained: Mapping[str, int] = field(default_factory=dict)
    critique: str = ""


@dataclass(frozen=True)
class Assignment:
    """For writing a program."""

    task: Task
    situation: Situation
    facts: Sequence[Fact]
    skills: Sequence[Skill]
    """The best record first."""
    feedback: Feedback | None = None
    repair: bool = False
    """Whether the feedback's code is a stored skill, which must keep its name and parameters."""


class Verdict(NamedTuple):
    success: bool
    critique: str = ""


class Mind:
    """Subclass this to bring your own. A method may raise `hewer.llm.client.NoAnswer`."""

    name = "custom"
    assists: Sequence[str] = ()

    def propose(self, prospects: Prospects, objection: Any) -> str:
        """The next task, in words. `objection(text)` says why one would be refused, if it would."""
        raise NotImplementedError

    def split(self, task: Task, facts: Sequence[Fact], lacking: Mapping[str, int]) -> list[str]:
        """The tasks to do before a hard one."""
        raise NotImplementedError

    def write(self, assignment: Assignment) -> str:
        """A reply that holds a function."""
        raise NotImplementedError

    def judge(self, task: Task, situation: Situation, feedback: Feedback) -> Verdict:
        raise NotImplementedError

    def account(self) -> list[dict[str, Any]]:
        """Its dealings with a model since this was last asked."""
        return []

    def metrics(self) -> dict[str, float]:
        return {}

    def provenance(self) -> Provenance:
        """Any weights, prompts and servers, for the run's fingerprint."""
        return Provenance()

    def resume(self, metrics: Mapping[str, float]) -> None:
        """Take up the counts of an earlier sitting."""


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
