"""One episode's conversation with a model, which plays by calling the text interface's tools."""

import threading
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

from hewer.core.errors import HewerError, SetupError
from hewer.core.options import Offer, Option, Outcome
from hewer.core.percept import Percept
from hewer.llm.client import LLMClient
from hewer.llm.formats import png
from hewer.llm.model import Reply, Request
from hewer.llm.tool_calls import in_words
from hewer.planners.llm.history import History
from hewer.planners.llm.parser import read_calls, skill_named
from hewer.planners.llm.phrases import UseSkill
from hewer.planners.llm.programs import SentProgram
from hewer.planners.llm.toolset import MAX_NOTES, NOTE, PROGRAM, Toolset, text_argument
from hewer.text import Done, TextInterface

_FEWEST_TURNS = 4
"""If a context holds no more turns than this beside the tools' schemas, the tools are described in words."""
Steps = Generator[Option | Done, Outcome, Any]


class ContextTooSmall(Exception):
    """The model's context cannot hold even the start of a conversation."""


class Host(Protocol):
    """What a conversation asks of its planner."""

    def menu(self, now: Percept) -> Sequence[Offer]:
        """What can start now, skills included."""

    def objection(self, option: Option, now: Percept) -> str | None:
        """Why a model's choice cannot be taken."""

    def refusal(self, option: Option) -> str | None:
        """Why a program may not use an option."""

    def asides(self) -> str:
        """Lines to add to the state."""


def check_queries(made: int, most: int) -> None:
    """Raise `HewerError` if the model has made as many queries since its last option as it may."""
    if made >= most:
        raise HewerError(f"only {most} queries may come between two options; call an option now")


class Conversation:
    """Asks the model for a turn whenever the last one's calls have been made, and gives out their options one by one.

    Args:
        client: Asks the model.
        interface: The text interface, reset for this episode.
        toolset: The tools and the instructions.
        host: The planner.
        history: The bound on the turns that are kept, in tokens.
        max_queries: How many calls that take no ticks the model may make between two options.
    """

    def __init__(
        self, client: LLMClient, interface: TextInterface, toolset: Toolset, host: Host, history: int, max_queries: int
    ) -> None:
        self._client = client
        self._interface = interface
        self._toolset = toolset
        self._host = host
        self._max_queries = max_queries
        self._history = History(interface.mission.text, history)
        self._native = client.model.takes_tools
        self._lock = threading.Lock()
        """Under a real-time clock, ticks go on coming while a decision is made in another thread."""
        self._tick = -1
        self._told: tuple[int, int] | None = None
        """The count of options, and of dropped turns, when the state was last told."""
        self._options = 0
        self._queries = 0
        self._steps: Steps | None = None
        """The rest of the turn whose option is running."""
        self._program: SentProgram | None = None
        self._began = 0
        self._counts: Counter[str] = Counter()

    def observe(self, now: Percept) -> None:
        """Take in a tick, unless it has been already."""
        with self._lock:
            if now.tick > self._tick:
                self._tick = now.tick
                self._interface.observe(now)

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        """The next option, or None for `done`. It raises `ContextTooSmall`, and whatever `LLMClient.ask` does."""
        self._now = now
        self._queries = 0
        self._options += 1
        step = None
        if last and self._steps:
            step = self._advance(lambda steps: steps.send(last))
        elif last:
            with self._lock:
                self._history.tell(f"Another planner chose for you. {self._interface.report(last)}")
        while step is None:
            step = self._client.ask(self._request, self._begin_turn, dialogue=self)
        self._began = now.tick
        if self._program:
            self._client.record["by"] = "model's program"
        return None if isinstance(step, Done) else step

    def overdue(self, now: Percept) -> str | None:
        """Why the running program must stop, if it has used up its ticks."""
        return self._program.execution.overdue(now.tick - self._began) if self._program else None

    def close(self) -> None:
        """Stop any program that is under way."""
        if self._steps:
            self._steps.close()

    def metrics(self) -> dict[str, float]:
        """The queries answered, a program's among them, the programs run and the turns dropped."""
        running = self._program.execution.queries if self._program else 0
        queries = self._interface.metrics()["queries"] + self._counts["queries"] + running
        return {"queries": queries, "programs": self._counts["programs"], "dropped_turns": self._history.dropped}

    def refuse(self, reply: Reply, cause: str) -> None:
        self._history.add(reply, [f"Refused: {cause}"], usable=False)

    def shorten(self) -> bool:
        if self._native and len(self._history.turns) <= _FEWEST_TURNS:
            self._native = False
        elif self._history.turns:
            self._history.shrink()
        else:
            return False
        return True

    def _request(self, full: bool) -> Request:
        if not full:
            raise ContextTooSmall
        history = self._history
        history.trim()
        with self._lock:
            if self._told != (self._options, history.dropped):
                self._told = self._options, history.dropped
                history.tell(self._interface.state() + self._host.asides())
            frame = self._interface.frame()
        toolset = self._toolset
        request = Request(
            [{"role": "system", "content": toolset.instructions}, *history.messages()],
            schema=toolset.schema,
            image=None if frame is None else png(frame),
            max_tokens=self._client.max_tokens,
            seed=self._interface.mission.seed,
            conversation=True,
            tools=toolset.tools,
            instructions_in_words=toolset.instructions_in_words,
        )
        return request if self._native else in_words(request)

    def _begin_turn(self, reply: Reply) -> Option | Done | None:
        calls = read_calls(reply, self._toolset.arguments, lambda: self._host.menu(self._now))
        self._steps = self._take_turn(reply, self._interface.calls_in(calls))
        return self._advance(next)

    def _advance(self, resume: Callable[[Steps], Option | Done]) -> Option | Done | None:
        """Go on with the turn, as far as its next option. None if it has no more."""
        steps = self._steps
        assert steps is not None
        self._steps = None
        with self._lock:
            try:
                step = resume(steps)
            except StopIteration:
                return None
        self._steps = steps
        return step

    def _take_turn(self, reply: Reply, calls: Sequence[Mapping[str, Any]]) -> Steps:
        """If the first call is refused, the turn has come to nothing. That is raised, and so uses up a try."""
        results: list[str] = []
        for call in calls:
            try:
                text, ok = yield from self._make_call(call)
            except HewerError as error:
                if isinstance(error, SetupError) or not results:
                    raise
                text = f"Refused: {error}"
                ok = False
                self._client.record.setdefault("refused", []).append(str(error))
            results.append(text)
            if not ok:
                break
        if len(results) < len(calls) and not reply.calls:
            results.append(f"The calls after it were not made ({len(calls) - len(results)}).")
        self._history.add(reply, results)

    def _make_call(self, call: Mapping[str, Any]) -> Steps:
        """Returns what a call did or answered, and whether it went well."""
        name = str(call["option"]).strip().lower()
        if name == PROGRAM and name in self._toolset.own:
            return (yield from self._run_program(text_argument(call, "code")))
        if name == NOTE and name in self._toolset.own:
            return self._take_notes(text_argument(call, "text")), True
        skill = None
        if UseSkill.name in self._toolset.own:
            skill = skill_named(call, self._host.menu(self._now))
        meant = skill or self._interface.read(call)
        if isinstance(meant, Done):
            yield meant
            return "The episode goes on.", True
        if not isinstance(meant, Option):
            self._count_query()
            return self._interface.answer(meant), True
        if objection := self._host.objection(meant, self._now):
            raise HewerError(f"{meant!s:.160} {objection}")
        began = self._now.tick
        outcome = yield meant
        # An option that the safety layer broke into comes back as what was left of it.
        outcome = replace(outcome, option=meant, ticks=self._now.tick - began)
        return self._interface.report(outcome), outcome.status == "succeeded"

    def _count_query(self) -> None:
        check_queries(self._queries, self._max_queries)
        self._queries += 1

    def _take_notes(self, text: str) -> str:
        self._count_query()
        if len(text) > MAX_NOTES:
            raise HewerError(f"notes may have {MAX_NOTES:,} characters, and these have {len(text):,}")
        self._history.notes = text
        return "Noted."

    def _run_program(self, code: str) -> Steps:
        program = SentProgram(code, self._interface, self._host.refusal)
        execution = program.execution
        began = self._now.tick
        last = None
        self._program = program
        self._counts["programs"] += 1
        try:
            while option := execution.step(self._now, last):
                last = yield option
                if last.status == "interrupted" and not execution.overdue(last.ticks):
                    execution.close(last.reason)
                    break
        finally:
            execution.close("the episode ended")
            self._program = None
            self._counts["queries"] += execution.queries
        if not execution.options:
            self._count_query()
        ok, reason = program.ending()
        ended = Outcome(PROGRAM, "succeeded" if ok else "failed", reason, began, self._now.tick - began)  # type: ignore[arg-type]
        printed = f"\nIt printed:\n{execution.printed.rstrip()}" if execution.printed else ""
        return self._interface.report(ended) + printed, ok
