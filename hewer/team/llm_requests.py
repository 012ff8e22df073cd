"""What a bot asks of the team's model. Each event posts a request, and the answer comes on some later tick."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from hewer.core.errors import HewerError
from hewer.core.options import Offer, Option, Outcome
from hewer.core.percept import Percept
from hewer.lifelong import prompts as lifelong_prompts
from hewer.lifelong.mind import Feedback, LearningTask, PlayerState, ProgramRequest
from hewer.llm.formats import answer_in, field_in
from hewer.llm.model import Reply, Request
from hewer.planners.llm.parser import read_answer
from hewer.planners.skill_options import Skills
from hewer.programs.library import Skill
from hewer.programs.repair import fix_of
from hewer.team import moderation
from hewer.team.blackboard import Blackboard
from hewer.team.llm_queue import LLMQueue, Ticket
from hewer.team.prompts import PromptBuilder
from hewer.team.subgoals import Subgoal

_REACTIONS = ("attack", "flee", "eat", "shelter")


class Choice(NamedTuple):
    """What a bot is to do next, and who chose it."""

    option: Option | None
    by: str
    """model, rules, `fallback: rules`, or `override: ...`."""
    goal: Subgoal
    thought: str = ""
    log_fields: dict[str, Any] = {}  # noqa: RUF012
    error: str = ""
    """Why the model's reply could not be used."""


def _said(reply: Reply | None, key: str) -> str:
    """A field of the reply's JSON, as far as it may be shown."""
    return moderation.screen(field_in(reply.text, key) if reply else "") or ""


class LLMRequests:
    """Posts one bot's requests, and reads their answers.

    Args:
        name: The bot's name.
        llm_queue: The queue of the team's model.
        blackboard: Where the bot's chat goes.
        prompt_builder: What writes the bot's prompts.
        skills: The skills that it may be offered.
        view: Gives the bot's latest percept and sub-goal.
    """

    def __init__(
        self,
        name: str,
        llm_queue: LLMQueue,
        blackboard: Blackboard,
        prompt_builder: PromptBuilder,
        skills: Skills,
        view: Callable[[], tuple[Percept, Subgoal]],
    ) -> None:
        self._name = name
        self._llm_queue = llm_queue
        self._blackboard = blackboard
        self._prompts = prompt_builder
        self._skills = skills
        self._view = view
        self.takes_phrases = llm_queue.client.model.takes_phrases
        """A model that answers in phrases gets brief prompts, and is not asked to judge or to write code."""
        self._objection = ""

    def _post(self, kind: str, compose: Callable[[], Request | None], deliver: Callable[..., None]) -> None:
        self._llm_queue.post(Ticket(self._name, kind, compose, deliver, self._blackboard.tick))

    def pending(self, kind: str) -> bool:
        return self._llm_queue.pending(self._name, kind)

    def choose(self, kind: str, deliver: Callable[[Choice], None], event: str = "") -> None:
        """Ask for the next option; or, for a reaction, whether to drop the present one."""
        menu: Sequence[Offer] = ()
        goal: Subgoal
        situation = ""

        def compose() -> Request:
            nonlocal menu, goal, situation
            now, goal = self._view()
            menu = self._prompts.menu(now, goal)
            more = self._objection
            if event:
                goal = goal._replace(text=f"Stay alive: {event}. Say done to go on as you are.")
                menu = [offer for offer in menu if offer.option in _REACTIONS]
            else:
                self._skills.aim_at(goal.text)
                menu = [*menu, *self._skills.offers(self._prompts.state_text.withdrawn)]
                more += "" if self.takes_phrases else self._skills.text()
            situation = self._prompts.brief(now, goal)
            return self._prompts.choice_request(now, goal, menu, self.takes_phrases, more)

        def read(reply: Reply | None, record: dict[str, Any]) -> None:
            option = None
            error = "" if reply else record["replies"][-1].get("error", "no answer")
            try:
                option = read_answer(reply.text, menu) if reply else None
            except HewerError as cause:
                error = str(cause)[:200]
            self._objection = f"\nYour last reply could not be used: {error}" if error else ""
            logged = {key: record[key] for key in ("replies", "latency", "tokens_in", "tokens_out")}
            deliver(Choice(option, "model", goal, _said(reply, "thought"), logged | {"situation": situation}, error))

        self._post(kind, compose, read)

    def criticise(self, outcome: Outcome) -> None:
        """Ask for a critique of an action, which goes into the bot's next prompt."""

        def read(reply: Reply | None, _: Any) -> None:
            self._prompts.critique = _said(reply, "critique")

        if not self.takes_phrases:
            self._post("critic", lambda: self._prompts.critique_request(*self._view(), outcome), read)

    def chat(self, viewer: str, text: str) -> None:
        """Ask for a reply to a viewer, which goes to the chat and nowhere else."""

        def read(reply: Reply | None, _: Any) -> None:
            with suppress(HewerError):
                said = answer_in(reply.text if reply else "")
                self._blackboard.say(
                    self._name, re.split(r"(?<=[.!?])\s", said)[0] if reply and reply.cut_off else said
                )

        self._post("chat", lambda: self._prompts.chat_request(viewer, text, self.takes_phrases), read)

    def repair(self, skill: Skill, error: str) -> None:
        """A shared world cannot be played again, so a fix goes on trial, and its next use decides."""
        task = LearningTask(skill.description)
        wanted = ProgramRequest(task, PlayerState(), [], [], Feedback(skill.code, error), repair=True)
        request = Request(
            [
                {"role": "system", "content": lifelong_prompts.instructions("write", True)},
                {"role": "user", "content": lifelong_prompts.writing(wanted, True)},
            ]
        )

        def read(reply: Reply | None, _: Any) -> None:
            with suppress(HewerError):
                fix = fix_of(skill, reply.text if reply else "")
                author = self._llm_queue.client.model.name
                self._skills.library.add(fix, skill.description, skill.gives, author, "trial")

        if not self.takes_phrases:
            self._post("repair", lambda: request, read)
