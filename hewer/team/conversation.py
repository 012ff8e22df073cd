"""A bot's conversation with a model on a server. It is the `llm` planner's own, on the one text interface."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from hewer.core.mission import Mission
from hewer.core.options import Offer, Option, Outcome, Wait
from hewer.core.percept import Percept
from hewer.llm.client import LLMClient
from hewer.planners.llm.conversation import Conversation
from hewer.planners.llm.phrases import UseSkill
from hewer.planners.llm.toolset import Toolset
from hewer.team.roles import Role
from hewer.text import Done, TextInterface

REACTIONS = ("attack", "flee", "eat", "shelter")
CHOOSING = (
    "Nobody assigns tasks; do what the team needs, and not what another is doing. With no cell, deposit and withdraw "
    "walk to the team's stash, and craft and smelt to the table and furnace at its base."
)
_DONE = "Do nothing just now, or go on as you were."
_MOST_UNTOLD = 12
_MAX_QUERIES = 16
_QUERIES_IN_DANGER = 2


class _Interface(TextInterface):
    """Words each outcome as it ends, since rules may act for the bot several times before its model is next asked."""

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._untold: deque[tuple[Option, str]] = deque(maxlen=_MOST_UNTOLD)

    def note(self, outcome: Outcome, by_model: bool) -> str:
        text = super().report(outcome)
        self._untold.append((outcome.option, text if by_model else f"By rule: {text}"))
        return text

    def untold(self) -> list[tuple[Option, str]]:
        return [self._untold.popleft() for _ in range(len(self._untold))]

    def report(self, outcome: Outcome) -> str:
        untold = self.untold()
        lines = [text for _, text in untold]
        if not any(option is outcome.option for option, _ in untold):  # a program's own ending, or what never began
            lines.append(super().report(outcome))
        return "\n".join(lines)


class BotConversation:
    """Gives out a model's options for one bot. `prepare` is for the bots' thread, and `decide` for the model's.

    Args:
        client: The team's model.
        role: The bot's role, which says what tools it has.
        mission: The bot's mission.
        mode: The env's observation mode.
        cannot: Why the controller cannot do an option, if it cannot.
        history: The most tokens of earlier turns to keep.
        reacting: Whether it is only to choose a reaction, with the few tools for that.
    """

    def __init__(
        self,
        client: LLMClient,
        role: Role,
        mission: Mission,
        mode: str,
        cannot: Callable[[Option], str | None],
        history: int,
        reacting: bool = False,
    ) -> None:
        self._role = role
        self._cannot = cannot
        offered = [name for name in role.allowed if name not in mission.lacks and (name in REACTIONS or not reacting)]
        self.interface = _Interface(mode, offered, client.model.takes_images and mode != "state", cannot)
        self.interface.reset(replace(mission, text=mission.text or "Do your part for the team.", target=None))
        self.toolset = toolset = Toolset(self.interface, programs=not reacting, skills=not reacting)
        opening = f"{role.introduction} {CHOOSING} To call done means only this: {_DONE}\n"
        toolset.instructions = opening + toolset.instructions
        toolset.instructions_in_words = opening + toolset.instructions_in_words
        next(tool for tool in toolset.tools if tool["name"] == Done.name)["description"] = _DONE
        queries = _QUERIES_IN_DANGER if reacting else _MAX_QUERIES
        self.conversation = Conversation(client, self.interface, toolset, self, history, queries)
        self._menu: Sequence[Offer] = ()
        self._asides = ""
        self._owed: Outcome | None = None
        """What the model will be told of its latest choice."""

    def prepare(self, menu: Sequence[Offer], asides: str) -> None:
        """Take what the next decision needs of the team's state, which the model's thread must not read."""
        self._menu = menu
        self._asides = asides

    def decide(self, now: Percept) -> Option | None:
        """The next option of the model's turn, or of a new one; None for `done`."""
        owed, self._owed = self._owed, None
        option = self.conversation.decide(now, owed)
        self._owed = Outcome(option or Wait(1), "interrupted", "something else came first", now.tick, 0)
        return option

    def ended(self, outcome: Outcome, by_model: bool) -> str:
        """Hear how any choice of the bot's ended, and return that in words."""
        if self._owed and outcome.option is self._owed.option:
            self._owed = outcome
        return self.interface.note(outcome, by_model)

    # What a conversation asks of its host

    def menu(self, now: Percept) -> Sequence[Offer]:
        return self._menu

    def objection(self, option: Option, now: Percept) -> str | None:
        return None if isinstance(option, UseSkill) else self._role.refusal(option)

    def refusal(self, option: Option) -> str | None:
        return self._role.refusal(option) or self._cannot(option)

    def asides(self) -> str:
        return "".join(f"\n{text}" for _, text in self.interface.untold()) + self._asides
