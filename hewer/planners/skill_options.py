"""A library's skills as a planner's options."""

from collections.abc import Callable, Collection
from typing import Any

from hewer.core.mission import Mission
from hewer.core.options import Offer, Option, Outcome
from hewer.core.options.arguments import MAX_AMOUNT
from hewer.core.options.base import Status
from hewer.core.percept import Percept
from hewer.planners.llm.phrases import SkillOffer, UseSkill
from hewer.programs import library_io, sandbox
from hewer.programs.library import Library, Skill, ranked
from hewer.programs.sandbox import Attempt, Execution

_OFFERED = 8
_STATUS: dict[str, Status] = {"succeeded": "succeeded", "idle": "succeeded", "timed_out": "timed_out"}


class Skills:
    """Offers a library's skills to a planner, and runs the one that it chooses.

    Args:
        source: A `Library`, which learns from each attempt, or the name of one, which is copied for each episode.
        refuse: Why a skill may not use an option, if it may not.
        player: The name under which attempts are recorded.
    """

    def __init__(self, source: Any, refuse: Callable[[Option], str | None], player: str = "") -> None:
        self._original = None if isinstance(source, Library) else library_io.load(str(source))
        self.library: Library = source if self._original is None else Library()
        self._refuse = refuse
        self._player = player
        self.running: UseSkill | None = None
        self.always: Collection[str] = ()
        """Skills to offer whatever the goal."""
        self.attempts: list[Attempt] = []
        """Those of the latest skill to end."""
        self._near: list[str] = []
        sandbox.prepare()

    def reset(self, mission: Mission) -> None:
        """Begin an episode."""
        self.stop("the episode ended")
        if self._original is not None:
            self.library.take_in(self._original)
        self._mission = mission
        self.aim_at(mission.text)

    def contents(self) -> list[str]:
        """All of the library that can bear on an episode."""
        skills = (self.library if self._original is None else self._original).skills()
        return sorted(f"{s.description} ({s.record}; {s.state}; {s.gives}; {s.retired})\n{s.code}" for s in skills)

    def aim_at(self, goal: str) -> None:
        """Offer the skills that are nearest in meaning to a goal."""
        found = self.library.search(goal, _OFFERED) if goal and len(self.library) > len(self.always) else []
        self._near = [*self.always, *(skill.name for skill in found if not skill.program.needs_arguments)]

    def _offered(self) -> list[Skill]:
        return ranked(skill for name in self._near if (skill := self.library.get(name)) and not skill.retired)

    def offers(self, withdrawn: Collection[str]) -> list[Offer]:
        """The skills to put on a menu, but for the choices that have been withdrawn."""
        found: list[Offer] = []
        for skill in self._offered():
            numbers = {"n": (1, MAX_AMOUNT)} if "n" in skill.program.parameters else {}
            found.append(SkillOffer(UseSkill.name, {"skill": skill.name}, numbers))
        return [offer for offer in found if str(offer) not in withdrawn]

    def text(self) -> str:
        """The skills on offer, as lines of a prompt."""
        lines = [f"\n- {skill.program.signature}: {skill.description} ({skill.record})" for skill in self._offered()]
        how = '\nSkills, with how often each has worked; choose one as {"option": "skill", "skill": NAME, "n": 1}:'
        return how + "".join(lines) if lines else ""

    def begin(self, choice: UseSkill, now: Percept) -> Option | Outcome:
        """The skill's first option, or else how it ended."""
        callee = self.library.callee(choice.skill)
        if callee is None:
            return Outcome(choice, "failed", "it has been retired", now.tick, 0)
        arguments = callee.program.arguments_for(choice.n or 1)
        self.execution = Execution(callee, arguments, self._mission, self.library.callee, self._refuse)
        self.running = choice
        self._began = now.tick
        return self.step(now, None)

    def step(self, now: Percept, last: Outcome | None) -> Option | Outcome:
        """The running skill's next option, or else how it ended.

        An option that the planner itself interrupts, as for nightfall, ends the skill and is not held against it.
        """
        choice = self.running
        self._stepped = now.tick
        assert choice is not None
        if last and last.status == "interrupted" and not self.execution.overdue(last.ticks):
            self.stop(last.reason)
            return Outcome(choice, "interrupted", last.reason, self._began, now.tick - self._began)
        if option := self.execution.step(now, last):
            return option
        self.stop("")
        ending = self.execution.attempts[-1]
        return Outcome(choice, _STATUS.get(ending.result, "failed"), ending.reason, self._began, now.tick - self._began)

    def overdue(self, now: Percept) -> str | None:
        """Why the running skill must stop, if it has used up its ticks."""
        return self.execution.overdue(now.tick - self._stepped) if self.running else None

    def stop(self, reason: str) -> None:
        """End the running skill, if there is one, and record its attempts."""
        if self.running:
            self.running = None
            self.execution.close(reason)
            self.attempts = self.execution.attempts
            self.library.record(self.attempts, self._player)
