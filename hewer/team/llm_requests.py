"""A bot's dealings with the team's model. Each event posts a request, and the answer comes on some later tick."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from hewer.core.errors import HewerError
from hewer.core.options import Option, Outcome
from hewer.core.percept import Percept
from hewer.lifelong import prompts as writing
from hewer.lifelong.mind import Assignment, Feedback, Situation, Task
from hewer.llm.formats import answer_in, field_in
from hewer.llm.model import Reply, Request
from hewer.planners.candidates import Offer
from hewer.planners.llm.parser import read_answer
from hewer.planners.skill_options import Skills
from hewer.programs.library import Skill
from hewer.programs.repair import fix_of
from hewer.team import moderation
from hewer.team.blackboard import Blackboard
from hewer.team.llm_queue import LLMQueue, Ticket
from hewer.team.prompts import Teller
from hewer.team.subgoals import Subgoal

_REACTIONS = ("attack", "flee", "eat", "shelter")


class Choice(NamedTuple):
    option: Option | None
    by: str
    """model, rules, `fallback: rules`, or `override: ...`."""
    goal: Subgoal
    thought: str = ""
    account: dict[str, Any] = {}  # noqa: RUF012
    error: str = ""
    """Why the model's reply could not be used."""


def _said(reply: Reply | None, key: str) -> str:
    """A field of the reply's JSON, as far as it may be shown."""
    return moderation.screen(field_in(reply.text, key) if reply else "") or ""


class Thinker:
    """`view` gives the bot's latest percept and goal."""

    def __init__(
        self,
        name: str,
        desk: LLMQueue,
        board: Blackboard,
        teller: Teller,
        skills: Skills,
        view: Callable[[], tuple[Percept, Subgoal]],
    ) -> None:
        self._name, self._desk, self._board = name, desk, board
        self._teller, self._skills, self._view = teller, skills, view
        self.small = desk.client.model.takes_phrases
        """Whether the model gets brief prompts and answers in phrases. Such a one is not asked to judge or to code."""
        self._objection = ""

    def _post(self, kind: str, compose: Callable[[], Request | None], deliver: Callable[..., None]) -> None:
        self._desk.post(Ticket(self._name, kind, compose, deliver, self._board.tick))

    def pending(self, kind: str) -> bool:
        return self._desk.pending(self._name, kind)

    def choose(self, kind: str, deliver: Callable[[Choice], None], event: str = "") -> None:
        """Ask for the next option; or, for a reaction, whether to drop the present one."""
        menu: Sequence[Offer] = ()
        goal: Subgoal
        situation = ""

        def compose() -> Request:
            nonlocal menu, goal, situation
            now, goal = self._view()
            menu, more = self._teller.menu(now, goal), self._objection
            if event:
                goal = goal._replace(text=f"Stay alive: {event}. Say done to go on as you are.")
                menu = [offer for offer in menu if offer.option in _REACTIONS]
            else:
                self._skills.aim_at(goal.text)
                menu = [*menu, *self._skills.offers(self._teller.briefing.withdrawn)]
                more += "" if self.small else self._skills.text()
            situation = self._teller.brief(now, goal)
            return self._teller.choosing(now, goal, menu, self.small, more)

        def read(reply: Reply | None, record: dict[str, Any]) -> None:
            option, error = None, "" if reply else record["replies"][-1].get("error", "no answer")
            try:
                option = read_answer(reply.text, menu) if reply else None
            except HewerError as cause:
                error = str(cause)[:200]
            self._objection = f"\nYour last reply could not be used: {error}" * bool(error)
            account = {key: record[key] for key in ("replies", "latency", "tokens_in", "tokens_out")}
            deliver(Choice(option, "model", goal, _said(reply, "thought"), account | {"situation": situation}, error))

        self._post(kind, compose, read)

    def criticise(self, outcome: Outcome) -> None:
        def read(reply: Reply | None, _: Any) -> None:
            self._teller.critique = _said(reply, "critique")

        if not self.small:
            self._post("critic", lambda: self._teller.criticising(*self._view(), outcome), read)

    def chat(self, viewer: str, text: str) -> None:
        def read(reply: Reply | None, _: Any) -> None:
            with suppress(HewerError):
                said = answer_in(reply.text if reply else "")
                self._board.say(self._name, re.split(r"(?<=[.!?])\s", said)[0] if reply and reply.cut_off else said)

        self._post("chat", lambda: self._teller.chatting(viewer, text, self.small), read)

    def repair(self, skill: Skill, error: str) -> None:
        """A shared world cannot be played again, so a fix goes on trial, and its next use decides."""
        assignment = Assignment(Task(skill.description), Situation(), [], [], Feedback(skill.code, error), repair=True)
        told = (writing.instructions("write", True), writing.writing(assignment, True))
        request = Request(
            [{"role": role, "content": text} for role, text in zip(("system", "user"), told, strict=True)]
        )

        def read(reply: Reply | None, _: Any) -> None:
            with suppress(HewerError):
                fix, author = fix_of(skill, reply.text if reply else ""), self._desk.client.model.name
                self._skills.library.add(fix, skill.description, skill.gives, author, "trial")

        if not self.small:
            self._post("repair", lambda: request, read)
