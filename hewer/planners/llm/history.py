"""The messages of one episode's conversation, kept within a bound."""

from collections.abc import Mapping, Sequence
from typing import Any

from hewer.llm.model import Message, Reply, characters_in
from hewer.llm.reasoning import without_thinking
from hewer.llm.tool_calls import json_object
from hewer.text.calls import MAX_CALLS_A_TURN, MAX_TEXT

CHARACTERS_A_TOKEN = 3
_QUOTED = 400
"""The characters that are kept of a reply that could not be used."""
_NOT_MADE = "Not made, because an earlier call did not succeed."


class History:
    """Messages are only ever added at the end, so that a server can reuse its work on all that came before.

    A turn is one reply with the results of its calls. When the turns pass their bound, the older half of them go at
    once, and the notes take their place.

    Args:
        goal: The mission's words, which are never dropped.
        tokens: The bound on the turns. The latest is kept whatever its size.
    """

    def __init__(self, goal: str, tokens: int) -> None:
        self._goal = goal
        self._bound = tokens * CHARACTERS_A_TOKEN
        self._opening: dict[str, Any] = {"role": "user", "content": ""}
        self.turns: list[list[dict[str, Any]]] = []
        self.notes = ""
        self.dropped = 0
        """How many turns have been dropped."""
        self._calls = 0

    def messages(self) -> list[Message]:
        """All but the system prompt."""
        return [dict(message) for turn in ([self._opening], *self.turns) for message in turn]

    def tell(self, text: str) -> None:
        """Add to the latest message. Some servers refuse one from the user straight after a tool's."""
        latest = self.turns[-1][-1] if self.turns else self._opening
        latest["content"] = f"{latest['content']}\n\n{text}".lstrip()

    def add(self, reply: Reply, results: Sequence[str], usable: bool = True) -> None:
        """Add a turn. Each tool call gets a result, as servers require, even if it was never made."""
        said = "" if reply.cut_off else without_thinking(reply.text[-MAX_TEXT:])
        said = said if usable else said[-_QUOTED:]
        if not reply.calls:
            told = {"role": "user", "content": "\n".join(results)}
            self.turns.append([{"role": "assistant", "content": said or "(nothing)"}, told])
            return
        calls = [self._fit_to_send(call) for call in reply.calls[:MAX_CALLS_A_TURN]]
        turn = [{"role": "assistant", "content": said, "tool_calls": calls, **reply.carried}]
        for n, call in enumerate(calls):
            result = results[n] if n < len(results) else _NOT_MADE
            turn.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        self.turns.append(turn)

    def _fit_to_send(self, call: Mapping[str, Any]) -> dict[str, Any]:
        """Servers refuse a history with a call that has no id, or whose arguments are not JSON."""
        self._calls += 1
        function = dict(call["function"])
        if len(function["arguments"]) > MAX_TEXT or json_object(function["arguments"]) is None:
            function["arguments"] = "{}"
        return {"id": f"call{self._calls:05}", "type": "function", **call, "function": function}

    def _sizes(self) -> list[int]:
        return [sum(map(characters_in, turn)) for turn in self.turns]

    def trim(self) -> None:
        """Drop old turns, if the bound has been passed."""
        sizes = self._sizes()
        left = sum(sizes)
        if left <= self._bound:
            return
        count = 0
        while count < len(sizes) - 1 and left > self._bound / 2:
            left -= sizes[count]
            count += 1
        self._drop(count)

    def shrink(self) -> None:
        """Drop at least one turn, and lower the bound for good, because the model's context could not hold them."""
        if len(self.turns) == 1:
            self._drop(1, " The results of your latest calls were too long to show.")
        else:
            self._bound = sum(self._sizes()) * 3 // 4
            self.trim()

    def _drop(self, count: int, more: str = "") -> None:
        if count:
            del self.turns[:count]
            self.dropped += count
            notes = self.notes or "none"
            self._opening["content"] = (
                f"Goal: {self._goal}\nEarlier turns have been dropped.{more}\nYour notes: {notes}"
            )
