"""What a bot asks of the team's model. Each event posts a request, and the answer comes on some later tick."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Offer, Option, Outcome
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance
from hewer.lifelong import prompts as lifelong_prompts
from hewer.lifelong.mind import Feedback, LearningTask, PlayerState, ProgramRequest
from hewer.llm.formats import answer_in, field_in
from hewer.llm.model import Reply, Request
from hewer.llm.reasoning import without_thinking
from hewer.planners.llm.conversation import ContextTooSmall
from hewer.planners.llm.parser import read_answer
from hewer.planners.llm.phrases import phrase_of
from hewer.planners.skill_options import Skills
from hewer.programs.library import Skill
from hewer.programs.repair import fix_of
from hewer.team import moderation
from hewer.team.blackboard import Blackboard
from hewer.team.conversation import REACTIONS, BotConversation
from hewer.team.llm_queue import LLMQueue, Question, Ticket
from hewer.team.prompts import CHATTING, CRITICISING, PromptBuilder, brief_instructions
from hewer.team.roles import Role
from hewer.team.subgoals import REACTION, Subgoal, guarding, reaction_to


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


class _Turn(NamedTuple):
    """What came of asking a conversation for its next option."""

    option: Option | None
    fitted: bool = True
    """Whether the model's context could hold the conversation at all."""


def _mode_of(now: Percept) -> str:
    if "blocks" not in now.obs:
        return "pixels"
    if now.masked:
        return "visible"
    return "both" if "pov" in now.obs else "state"


def _said(text: str, key: str) -> str:
    """A field of a reply's JSON, as far as it may be shown."""
    return moderation.screen(field_in(text, key)) or ""


def _thought(record: dict[str, Any]) -> str:
    """What the model said beside its latest calls."""
    latest = record["replies"][-1] if record["replies"] else {}
    text = latest.get("text", "")
    return moderation.screen(without_thinking(text)) or "" if "calls" in latest else _said(text, "thought")


class LLMRequests:
    """Posts one bot's requests, and reads their answers.

    A model on a server converses through the text interface. The embedded model, and any that has room for no more,
    gets a brief prompt and chooses from a menu.

    Args:
        role: The bot's role.
        mission: The bot's mission.
        llm_queue: The queue of the team's model.
        blackboard: Where the bot's chat goes.
        prompt_builder: What writes the bot's prompts.
        skills: The skills that it may be offered.
        view: Gives the bot's latest percept and sub-goal.
        cannot: Why the controller cannot do an option, if it cannot.
    """

    def __init__(
        self,
        role: Role,
        mission: Mission,
        llm_queue: LLMQueue,
        blackboard: Blackboard,
        prompt_builder: PromptBuilder,
        skills: Skills,
        view: Callable[[], tuple[Percept, Subgoal]],
        cannot: Callable[[Option], str | None],
    ) -> None:
        self._role = role
        self._name = role.name
        self._mission = mission
        self._llm_queue = llm_queue
        self._blackboard = blackboard
        self._prompts = prompt_builder
        self._skills = skills
        self._view = view
        self._cannot = cannot
        self.takes_phrases = llm_queue.client.model.takes_phrases
        """A model that answers in phrases gets brief prompts, and is not asked to judge or to write code."""
        self._talk: BotConversation | None = None
        self._counts: Counter[str] = Counter()

    @property
    def _converses(self) -> bool:
        return self._llm_queue.client.full and not self.takes_phrases

    def _conversation(self, now: Percept, reacting: bool = False) -> BotConversation:
        queue = self._llm_queue
        mode = _mode_of(now)
        talk = BotConversation(queue.client, self._role, self._mission, mode, self._cannot, queue.history, reacting)
        talk.conversation.observe(now)
        return talk

    def observe(self, now: Percept) -> None:
        """Take in a tick, for the queries to answer from."""
        if self._talk:
            self._talk.conversation.observe(now)
        elif self._converses:
            self._talk = self._conversation(now)

    def overdue(self, now: Percept) -> str | None:
        """Why the model's running program must stop, if it has used up its ticks."""
        return self._talk.conversation.overdue(now) if self._talk else None

    def metrics(self) -> dict[str, float]:
        """The queries and programs of its conversation, and how often a menu has had a choice withdrawn."""
        return {**self._counts, **(self._talk.conversation.metrics() if self._talk else {})}

    def provenance(self) -> Provenance:
        """The model's, with all that it is told but the state."""
        client = self._llm_queue.client
        fixed = [brief_instructions(client.model), CHATTING]
        if not self.takes_phrases:
            toolset = BotConversation(client, self._role, self._mission, "state", self._cannot, 0).toolset
            fixed += [toolset.instructions_in_words, CRITICISING, lifelong_prompts.instructions("write", True)]
        return client.provenance(fixed)

    def _post(self, kind: str, compose: Callable[[], Question | None], deliver: Callable[..., None]) -> None:
        self._llm_queue.post(Ticket(self._name, kind, compose, deliver, self._blackboard.tick))

    def pending(self, kind: str) -> bool:
        return self._llm_queue.pending(self._name, kind)

    def choose(self, kind: str, deliver: Callable[[Choice], None], event: str = "") -> None:
        """Ask for the next option; or, for a reaction, whether to drop the present one."""
        menu: list[Offer] = []
        goal: Subgoal
        lesson: dict[str, str] = {}

        def compose() -> Question:
            nonlocal menu, goal, lesson
            now, goal = self._view()
            if event:
                goal = reaction_to(event)._replace(step=guarding(self._role, now))
            else:
                self._skills.aim_at(goal.text)
            lesson = self._prompts.lesson(now, goal)
            if self._talk and self._converses:
                return self._turn(self._conversation(now, reacting=True) if event else self._talk, now, goal)
            withdrawn = self._prompts.state_text.withdrawn
            self._counts["menus_with_a_choice_withdrawn"] += bool(withdrawn) and not event
            menu = [offer for offer in self._prompts.menu(now, goal) if offer.option in REACTIONS or not event]
            menu += [] if event else self._skills.offers(withdrawn)
            return self._prompts.menu_request(now, goal, menu)

        def read(answer: Reply | _Turn | None, record: dict[str, Any]) -> None:
            option = None
            error = "" if answer else record["replies"][-1].get("error", "no answer")
            if isinstance(answer, _Turn):
                if not answer.fitted:
                    self.choose(kind, deliver, event)
                    return
                option = answer.option
            elif answer:
                try:
                    option = read_answer(answer.text, menu)
                except HewerError as cause:
                    error = str(cause)[:200]
            logged = {key: record[key] for key in ("replies", "latency", "tokens_in", "tokens_out")}
            logged |= lesson | {"rules_answer": phrase_of(goal.step)}
            deliver(Choice(option, "model", goal, _thought(record), logged, error))

        self._post(kind, compose, read)

    def _turn(self, talk: BotConversation, now: Percept, goal: Subgoal) -> Callable[[], "_Turn"]:
        if goal.key == REACTION:
            talk.prepare([], self._prompts.team_state(goal))
        else:
            talk.prepare(self._skills.offers(()), self._prompts.team_state(goal) + self._skills.text())

        def decide() -> _Turn:
            try:
                return _Turn(talk.decide(now))
            except ContextTooSmall:
                return _Turn(None, fitted=False)

        return decide

    def ended(self, choice: Choice, outcome: Outcome) -> None:
        """Hear how any choice ended. If it was the model's, ask for a critique, which goes into a later prompt."""
        if not (self._talk and self._converses):
            return
        told = self._talk.ended(outcome, choice.by == "model")
        if choice.by != "model":
            return
        request = self._prompts.critique_request(self._talk.interface.state(with_goal=False), choice.goal, told)

        def read(reply: Reply | None, _: Any) -> None:
            self._prompts.critique = _said(reply.text if reply else "", "critique")

        self._post("critic", lambda: request, read)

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
