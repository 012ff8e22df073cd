"""Judges a task that is set during a longer life: one attempt of the lifelong learner's, or a team's run.

The life has an env and an episode of its own, so this follows the world beside them. No agent sees any of it.
"""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from hewer.core.errors import HewerError
from hewer.core.geometry import Vec
from hewer.envs.tasks.conditions.base import Scope
from hewer.envs.tasks.conditions.moment import Moment
from hewer.envs.tasks.definition import Definition
from hewer.envs.tasks.goals import read_goal
from hewer.envs.tasks.goals.compiler import MAX_GOAL
from hewer.envs.tasks.goals.meaning import Start
from hewer.envs.tasks.judge import Judge
from hewer.envs.tasks.memory import decoded, encoded
from hewer.world.truth import Truth

_NAMES_HOME = re.compile(r"\b(home|base|spawn|camp)\b", re.IGNORECASE)
_FROM_HERE = re.compile(r"\b(north|south|east|west|here|start|away(?! from))", re.IGNORECASE)
_AT_HOME = 3
_BROKE = "broke a rule"


class NotJudged(Exception):
    """The world can give no exact verdict on a task. The message says why."""


class Compiled(NamedTuple):
    """What some words were read as."""

    definition: Definition
    start: Start
    """How the words say that the world begins."""


def compiled(text: str, held: Mapping[str, int] | None = None, level: int = 64, proofs: bool = True) -> Compiled:
    """A goal in words as a definition, with no time limit but any that the words give.

    Args:
        text: The goal.
        held: What the player has when it is set. By default it is what the words give it.
        level: The y that the player is at.
        proofs: Whether the world reports crafting, so that an item which is to be made must have been.

    Raises:
        NotJudged: If the words cannot be read exactly.
    """
    if len(text) > MAX_GOAL:
        raise NotJudged(f"it is over {MAX_GOAL:,} characters")
    try:
        reading = read_goal(text, held, level, proofs=proofs)
        if reading.unread:
            raise NotJudged(f"these words are not read: {reading.unread}")
        definition = Definition.read(reading.definition(text))
    except HewerError as error:
        raise NotJudged(str(error)) from None
    return Compiled(replace(definition, max_ticks=None), reading.start)


def reports_crafting(events: Collection[str] | None) -> bool:
    """Whether a world tells what is made. `events` is what a real game reports, and None for the simulator."""
    return events is None or {"crafted", "smelted"} <= set(events)


class SideTask:
    """One player's verdict on a task, counted from the tick on which this is made. Call `update` after every tick.

    As in an episode, it is won on the first tick that its conditions hold, and lost by a broken rule or its time limit.

    Args:
        definition: The task.
        truth: The player.
        home: What the task's `home` and its relative places count from.
        events: The kinds of event that a real game reports, or None for the simulator.
        stored: What `stored` returned, to go on from.

    Raises:
        NotJudged: If it is decided already, or needs events that the game does not report.
    """

    def __init__(
        self,
        definition: Definition,
        truth: Truth,
        home: Vec,
        events: Collection[str] | None = None,
        stored: Mapping[str, Any] | None = None,
    ) -> None:
        needed = {kind for _, condition in definition.conditions() for kind in condition.events_needed}
        if events is not None and (missing := needed - set(events)):
            raise NotJudged(f"this game does not report these events: {', '.join(sorted(missing))}")
        self.definition = definition
        self._truth = truth
        self._latest: Moment | None = None
        self.won: bool = stored["won"] if stored else False
        self.lost: str = stored["lost"] if stored else ""
        """Why it can no longer be won, if it cannot."""
        last_tick = truth.tick + definition.max_ticks if definition.max_ticks else None
        scope = Scope(home, home, definition.entity_ids())
        self.judge = Judge(definition, scope, stored["last_tick"] if stored else last_tick)
        if stored:
            self.judge.load_state_dict(decoded(stored["judge"]))
            return
        self.judge.begin(truth)
        if self.judge.is_won:
            raise NotJudged("it holds at the start")
        if self.judge.broken_rule(definition):
            raise NotJudged("its rule is broken at the start")

    @classmethod
    def in_words(cls, text: str, truth: Truth, home: Vec, events: Collection[str] | None = None) -> "SideTask":
        """A task that is set in mid-life. Places count from where the player is, unless the words name its home.

        Raises:
            NotJudged: If there can be no exact verdict.
        """
        definition, start = compiled(text, truth.inventory, math.floor(truth.pos[1] + 0.25), reports_crafting(events))
        if start.biome or start.time is not None or start.mobs:
            raise NotJudged("it says how the world starts, and this world has begun")
        if not _NAMES_HOME.search(text):
            return cls(definition, truth, truth.pos, events)
        if _FROM_HERE.search(text) and math.dist(truth.pos, home) > _AT_HOME:
            raise NotJudged("it counts places both from home and from where the player is")
        return cls(definition, truth, home, events)

    @property
    def decided(self) -> bool:
        return self.won or bool(self.lost)

    @property
    def broke_a_rule(self) -> bool:
        return self.lost.startswith(_BROKE)

    def update(self) -> None:
        """Take in the latest tick."""
        if self.decided or (self._latest and self._latest.still_stands()):
            return
        judge = self.judge
        self._latest = now = judge.update(self._truth)
        if rule := judge.broken_rule(self.definition):
            self.lost = f"{_BROKE}: {rule}"
        elif self._truth.health <= 0:
            self.lost = f"death: {self._truth.hurt_by}"
        elif judge.is_won:
            self.won = True
        elif now.is_last:
            self.lost = "time_limit"

    def stored(self) -> dict[str, Any]:
        """Its memory, as plain JSON."""
        return {
            "won": self.won,
            "lost": self.lost,
            "last_tick": self.judge.last_tick,
            "judge": encoded(self.judge.state_dict()),
        }
