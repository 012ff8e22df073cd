"""The random choices that make one instance of a task, and those that training worlds never get."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

from hewer.envs.episode import FIRST_TRAINING_SEED

A = TypeVar("A")
B = TypeVar("B")
_HELD_OUT_SHARE = 0.5
"""How often, below the training seeds, a choice is one of those that are kept out of training."""


class Puzzle(NamedTuple):
    """One instance of a task.

    Attributes:
        definition: The task as data, as a YAML file would hold it.
        facts: What the generator knows and the agent must find out. Only the solver is told. Its `plan`, if it has
            one, is a list of options to run and conditions to bring about.
    """

    definition: dict[str, Any]
    facts: dict[str, Any]


class Draw(random.Random):
    """A random stream that depends only on the task's name and the seed."""

    def __init__(self, task: str, seed: int) -> None:
        super().__init__(f"{task} {seed}")
        self.training = seed >= FIRST_TRAINING_SEED
        self.held_out: list[str] = []
        """What has been drawn that no training world has: `wording` or `combination`."""

    def _usual_or_held_out(self, what: str, usual: Sequence[A], held_out: Sequence[A]) -> A:
        if self.training or self.random() >= _HELD_OUT_SHARE:
            return self.choice(usual)
        self.held_out.append(what)
        return self.choice(held_out)

    def wording(self, *ways: str) -> str:
        """One of at least three ways to say the same thing. The last is never used in training worlds."""
        assert len(ways) >= 3, "training needs more than one wording, and one is kept from it"
        return self._usual_or_held_out("wording", ways[:-1], ways[-1:])

    def combination(self, firsts: Sequence[A], seconds: Sequence[B]) -> tuple[A, B]:
        """One of each. A quarter of the pairs never occur in training worlds, though each of their members does."""
        assert len(firsts) > 1 and len(seconds) > 1, "a member would be kept out of training altogether"
        pairs = [((i + j) % 4 == 0, (a, b)) for i, a in enumerate(firsts) for j, b in enumerate(seconds)]
        usual = [pair for kept_out, pair in pairs if not kept_out]
        return self._usual_or_held_out("combination", usual, [pair for kept_out, pair in pairs if kept_out])

    def shuffled(self, things: Sequence[A]) -> list[A]:
        """A copy, in a random order."""
        return self.sample(things, len(things))
