"""A planner that plays by making a script's calls in shorthand, and keeps the transcript as a lesson."""

from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Option, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import Planner
from hewer.llm.model import Message
from hewer.planners.llm.state_text import StateText
from hewer.planners.llm.transcript import Transcript
from hewer.text import Done, TextInterface

SYSTEM = "You play Minecraft. Choose the next option."
Call = Mapping[str, Any]


class Move(NamedTuple):
    """A call, and whether it is to be learned. A slip is not, nor is a choice that rests on what is never told."""

    call: Call
    taught: bool = True


Script = Generator[Move, bool, None]
"""Yields moves, and is sent whether each went well."""


class Teacher(Planner):
    """Whatever it does goes through a `Transcript`, so a lesson is word for word what the model will meet in play."""

    may_block = False
    now: Percept
    last: Outcome | None
    """The latest observation, and how the latest option ended."""

    def script(self) -> Script:
        """The episode's moves."""
        raise NotImplementedError

    def reword(self, goal: str) -> str:
        """The goal as the lesson gives it."""
        return goal

    def reset(self, mission: Mission) -> None:
        self.mission = mission
        self.interface = TextInterface("state")
        self.interface.reset(replace(mission, text=self.reword(mission.text)))
        self.state_text = StateText(mission)
        self._transcript = Transcript(self.interface, SYSTEM)
        self._moves = self.script()
        self.parts: list[tuple[list[Message], list[int]]] = []
        """The messages, with the positions of those to learn. A long episode has several, as its transcript does."""

    def on_tick(self, now: Percept) -> None:
        self.interface.observe(now)

    def refusal(self, call: Call) -> str:
        """Why the interface would refuse a call now; empty if it would take it."""
        try:
            self.interface.read(call)
        except HewerError as error:
            return str(error)
        return ""

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        self.on_tick(now)
        self.now = now
        self.last = last
        self.state_text.update(now, last)
        transcript = self._transcript
        transcript.tell(self.state_text.brief_lines(now), last)
        if len(transcript.messages) == 2:
            self.parts.append((transcript.messages, []))
        went_well: Any = last and last.status == "succeeded"
        while True:
            try:
                move = self._moves.send(went_well)
            except StopIteration:
                return None
            if move.taught:
                self.parts[-1][1].append(len(transcript.messages))
            reply = transcript.write(move.call)
            try:
                meant = transcript.read(reply)
            except HewerError as error:
                transcript.refuse(reply, str(error))
                went_well = False
                continue
            if isinstance(meant, Option | Done):
                transcript.accept(reply)
                return meant if isinstance(meant, Option) else None
            transcript.answer(reply, meant)
            went_well = True
