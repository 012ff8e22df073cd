"""The text interface in as few tokens as will do. The embedded model is tuned on exactly these words."""

from collections.abc import Mapping

from hewer.core.names import spoken
from hewer.core.options import Option, Outcome
from hewer.llm.model import Message
from hewer.planners.llm.shorthand import read_call, write_call
from hewer.text import TextInterface
from hewer.text.queries import Query
from hewer.text.state import open_container

MAX_TURNS = 24
"""Past this, the transcript begins again with the goal and the whole state."""
_LONGEST_REPLY = 200
_FEW_KINDS = 5
"""A longer inventory is not listed again for a change to one item."""


class Transcript:
    """One episode's messages: the goal, and then each call with what came of it and the lines of state that changed.

    Args:
        interface: The text interface, reset for this episode.
        system: The system prompt.
    """

    def __init__(self, interface: TextInterface, system: str) -> None:
        self.interface = interface
        self._tools = interface.tools
        self.messages: list[Message] = [{"role": "system", "content": system}]
        self.dropped = 0
        """How many turns have been left behind."""
        self._told: Mapping[str, str] = {}
        self._held: Mapping[str, int] = {}

    @property
    def turns(self) -> int:
        """How many replies it holds."""
        return (len(self.messages) - 1) // 2

    def begin_again(self) -> None:
        """Drop every turn, so that the next `tell` gives the goal and the whole state."""
        self.dropped += self.turns
        self.messages = self.messages[:1]
        self._told = {}

    def tell(self, state: Mapping[str, str], last: Outcome | None) -> None:
        """Add how the last option ended, and what is new in the state, which is `StateText.brief_lines`."""
        lines = []
        if self.turns >= MAX_TURNS:
            self.begin_again()
        if len(self.messages) == 1:
            lines.append(f"Goal: {self.interface.mission.text}")
        if last:
            lines += self._report(last)
        self._add("\n".join([*lines, *self._news(state)]))

    def _news(self, state: Mapping[str, str]) -> list[str]:
        headings = [name for name in {**self._told, **state} if state.get(name) != self._told.get(name)]
        news = {name: f"{name}: {state.get(name, 'nothing')}" for name in headings}
        held = self.interface.memory.now.inventory
        changed = [item for item in {**self._held, **held} if held.get(item) != self._held.get(item)]
        if self._told and len(changed) == 1 and len(held) > _FEW_KINDS:
            news["Has"] = spoken(f"Has {held.get(changed[0], 0)} {changed[0]}, the rest as before")
        self._told = state
        self._held = held
        return list(news.values())

    def _report(self, last: Outcome) -> list[str]:
        lines = ["ok" if last.status == "succeeded" else spoken(f"{last.status}: {last.reason}")]
        if last.option.name == "use":
            lines += map(spoken, open_container(self.interface.memory))
        return lines

    def write(self, call: Mapping[str, object]) -> str:
        """A call, as the model would say it."""
        return write_call(call, self._tools)

    def read(self, reply: str) -> Option | Query:
        """What a reply asks for. It raises `HewerError` if the interface refuses it."""
        return self.interface.read(read_call(reply, self._tools))

    def accept(self, reply: str) -> None:
        """Add a reply that is being acted on."""
        self.messages.append({"role": "assistant", "content": reply.strip()[:_LONGEST_REPLY]})

    def answer(self, reply: str, query: Query) -> None:
        """Add a query and its answer. It raises `HewerError`, and adds nothing, if the query asks for too much."""
        answer = self.interface.answer(query)
        self.accept(reply)
        self._add(spoken(answer))

    def refuse(self, reply: str, cause: str) -> None:
        """Add a bad reply, with the cause but not the interface's echo of the call."""
        self.accept(reply)
        self._add(f"refused: {spoken(cause.rpartition('cannot start: ')[2])}")

    def _add(self, text: str) -> None:
        # After a refusal, a fallback may have chosen, and the roles must still alternate.
        if self.messages[-1]["role"] == "user":
            text = f"{self.messages.pop()['content']}\n{text}"
        self.messages.append({"role": "user", "content": text})
