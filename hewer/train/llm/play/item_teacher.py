"""The rule planner's play on goals that ask for items, with slips that the interface refuses."""

import random
from dataclasses import replace

from hewer.core.mission import Mission
from hewer.core.options import Collect, Craft, Option, Smelt
from hewer.core.percept import Percept
from hewer.core.rules import FOOD
from hewer.planners.rules import RulePlanner
from hewer.train.goals import HELD_OUT_ITEMS
from hewer.train.llm.planner_data import rounded_up
from hewer.train.llm.play.teacher import Move, Script, Teacher

_REFUSED_SLIPS = 0.16
_SHORT_SLIPS = 0.06
_SHORT_OF_THE_GOAL = 0.2
"""Stopping short of the goal itself is the slip that matters most: it shows that some is not enough."""


class ItemTeacher(Teacher):
    """Asks for round amounts, and slips now and then. The slip is never learned; what it does next is."""

    name = "rules"

    def reset(self, mission: Mission) -> None:
        self._rules = RulePlanner()
        self._rules.reset(mission)
        self._random = random.Random(mission.seed)
        super().reset(mission)

    def interrupt_reason(self, now: Percept, running: Option) -> str | None:
        return self._rules.interrupt_reason(now, running)

    def script(self) -> Script:
        while step := rounded_up(self._rules.decide(self.now, self.last), self.now, self.mission):
            chance = _REFUSED_SLIPS
            while self._random.random() < chance and (slips := self._refusable(step)):
                slip = self._random.choice(slips).to_dict()
                yield Move(slip, taught=False)
                step = self._remedy(self.refusal(slip)) or step
                chance = 0.25
            yield self._move(step)
        yield Move({"option": "done"}, taught=self.last is not None and self.last.status == "succeeded")

    def _remedy(self, refusal: str) -> Option | None:
        """The step of the plan that makes what a refusal says is lacking, if that can start now."""
        lacking = refusal.partition("cannot start")[2]
        crafts = [step for step in self._rules.planned_options(self.now) if isinstance(step, Craft)]
        found = (step for step in crafts if step.item in lacking and not self.refusal(step.to_dict()))
        return rounded_up(next(found, None), self.now, self.mission)

    def _refusable(self, step: Option) -> list[Option]:
        """A step taken too soon, or for more than there are ingredients for."""
        later = self._rules.planned_options(self.now)[1:]
        slips = [*later[:2], *later[-1:], *self._random.sample(later, min(len(later), 1))]
        if isinstance(step, Craft | Smelt) and step.n > 1:
            slips.append(replace(step, n=self._random.choice((24, 8, step.n + 4, step.n + 1))))
        return [slip for slip in slips if self.refusal(slip.to_dict())]

    def _move(self, step: Option) -> Move:
        if not isinstance(step, Collect | Craft | Smelt):
            return Move(step.to_dict())
        wanted = step.item in self.mission.items
        if step.n > 1 and self._random.random() < (_SHORT_OF_THE_GOAL if wanted else _SHORT_SLIPS):
            return Move(replace(step, n=self._random.randrange(1, step.n)).to_dict(), taught=False)
        # Which animal it hunts for its own supper depends on what is in view, and the transcript does not say.
        supper = isinstance(step, Collect) and step.item in FOOD and not wanted and self.mission.mobs
        return Move(step.to_dict(), taught=not supper and step.item not in HELD_OUT_ITEMS)
