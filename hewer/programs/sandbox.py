"""Runs a program in pydantic-monty, pausing at each option while the controller works.

Each skill that is called gets a sandbox of its own. So none can redefine or read another, an error has one owner,
and every call can be recorded.
"""

import atexit
import time
from collections.abc import Callable, Generator, Mapping
from functools import cache
from typing import Any, NamedTuple

from hewer.core.errors import HewerError, unknown
from hewer.core.mission import Mission
from hewer.core.names import item_meant
from hewer.core.options import OPTIONS, Option, Outcome, make_option
from hewer.core.percept import Percept
from hewer.programs.limits import Limits
from hewer.programs.queries import QUERIES, Queries, Unmet, ask
from hewer.programs.source import Program
from hewer.runtime.extras import needing_extra
from hewer.text import QUERIES as SHARED_QUERIES
from hewer.text import Memory

_DEFAULT_LIMITS = Limits()
_PRINTED = 1000
_LONGEST_ERROR = 400
Steps = Generator[Option, Outcome, Any]


class Callee(NamedTuple):
    """A program that can be called. Version 0 is one that no library holds."""

    program: Program
    version: int = 0
    patience: int | None = None
    """The ticks after which it gives up."""


class Attempt(NamedTuple):
    """One call of a program or a skill, and how it ended."""

    name: str
    version: int
    result: str
    """succeeded, failed, timed_out or error; or, saying nothing of the skill: idle, unmet, passed_on or interrupted."""
    ticks: int
    reason: str = ""


class _Fault(Exception):
    """What a call ends in. It is raised in the calling program, which may catch it, unless it is `final`."""

    def __init__(self, result: str, text: str, kind: type[Exception] = RuntimeError, final: bool = False) -> None:
        super().__init__(text)
        self.result = result
        self.text = text
        self.kind = kind
        self.final = final


@cache
def _monty() -> tuple[Any, Any]:
    with needing_extra("lifelong"):
        import pydantic_monty
    pool = pydantic_monty.Monty(max_processes=256, checkout_timeout=10, request_timeout=60).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pydantic_monty, pool


def prepare() -> None:
    """Start the sandbox now, so that no decision has to wait for it."""
    _monty()


def _option(name: str, args: tuple[Any, ...], named: Mapping[str, Any]) -> Option:
    fields = list(OPTIONS[name].arguments())
    if len(args) > len(fields):
        raise HewerError(f"{name} takes at most {len(fields)} arguments ({', '.join(fields)})")
    request = {**dict(zip(fields, args, strict=False)), **named, "option": name}
    if "item" in request:
        request["item"] = item_meant(request["item"]) or request["item"]
    return make_option(request)


class Execution:
    """One run of a program. Call `step` with each outcome until it gives None, and then read `ending`.

    Args:
        callee: The program.
        arguments: What its function is called with.
        mission: What its queries and preconditions are told.
        skills: Finds a skill by name.
        refuse: Says why an option may not be used, if it may not.
        limits: What it may use up.
        memory: What its queries answer from, for the caller to feed on every tick. If nothing feeds it, it holds
            only what was in view at each query.
    """

    def __init__(
        self,
        callee: Callee,
        arguments: Mapping[str, Any],
        mission: Mission,
        skills: Callable[[str], Callee | None] = lambda _: None,
        refuse: Callable[[Option], str | None] = lambda _: None,
        limits: Limits = _DEFAULT_LIMITS,
        memory: Memory | None = None,
    ) -> None:
        self.memory = memory or Memory()
        self._mission = mission
        self._skills = skills
        self._refuse = refuse
        self._limits = limits
        self.attempts: list[Attempt] = []
        """Every call of the program or of a skill that has ended, the innermost first."""
        self.ending: Attempt | None = None
        self.printed = ""
        self.ticks = 0
        self.options = 0
        self.queries = 0
        """How many of the shared queries it has asked."""
        self._why_closed = ""
        self._deadlines: list[tuple[float, str]] = []
        self._steps = self._call(callee, (), dict(arguments))

    def overdue(self, running_for: int = 0) -> str | None:
        """Why the option that has been running for some ticks must stop, if it must."""
        if self.ticks + running_for >= self._limits.ticks:
            return f"the program ran out of its {self._limits.ticks} ticks"
        return next((why for tick, why in self._deadlines if self.ticks + running_for >= tick), None)

    def step(self, now: Percept, last: Outcome | None = None) -> Option | None:
        """Run the program on to its next option.

        Args:
            now: The latest observation, which its queries read.
            last: How its previous option ended, or None at the start.

        Returns:
            The option, or None if the program has ended.
        """
        self._now = now
        self._since = time.monotonic()
        self.ticks += max(last.ticks, 1) if last else 0
        try:
            return self._steps.send(last) if last else next(self._steps)
        except (StopIteration, _Fault):
            self.ending = self.attempts[-1]
            return None

    def close(self, reason: str) -> None:
        """Stop a program that has not ended."""
        if self.ending is None:
            self._why_closed = reason
            self._steps.close()
            self.ending = self.attempts[-1] if self.attempts else Attempt("", 0, "interrupted", 0, reason)

    def _call(self, callee: Callee, args: tuple[Any, ...], named: dict[str, Any]) -> Steps:
        name = callee.program.name
        began = self.ticks
        options = self.options
        nested = bool(self._deadlines)
        patience = callee.patience or float("inf")
        self._deadlines.append((began + patience, f"{name} gave up after {patience} ticks"))

        def note(result: str, reason: str = "") -> None:
            self.attempts.append(Attempt(name, callee.version, result, self.ticks - began, reason[-_LONGEST_ERROR:]))

        try:
            value = yield from self._interpret(callee.program, args, named, nested)
        except _Fault as fault:
            if fault.result == "misuse":
                raise _Fault("error", fault.text, TypeError) from None
            note(fault.result, fault.text)
            raise _Fault("passed_on", f"in {name}, {fault.text}", final=fault.final) from None
        except GeneratorExit:
            note("interrupted", self._why_closed)
            raise
        finally:
            self._deadlines.pop()
        note("succeeded" if self.options > options else "idle")
        return value

    def _interpret(self, program: Program, args: tuple[Any, ...], named: dict[str, Any], nested: bool) -> Steps:
        monty, pool = _monty()
        bounds = {
            "max_feed_duration_secs": self._limits.seconds,
            "max_memory": self._limits.memory,
            "max_recursion_depth": 100,
            "max_suspensions": self._limits.calls,
            "max_total_sleep_secs": 0,
        }
        text = f"{program.code}{program.name}(*_args, **_named)"
        inputs = {"_args": args, "_named": named}
        raised = None
        try:
            with pool.checkout(limits=bounds) as session:
                paused = session.feed_start(text, inputs=inputs, print_callback=self._print)
                while not isinstance(paused, monty.MontyComplete):
                    if not isinstance(paused, monty.FunctionSnapshot):
                        paused = paused.resume()  # a name that is not defined
                        continue
                    try:
                        answer = {"return_value": (yield from self._answer(paused))}
                    except _Fault as fault:
                        if fault.final:
                            line = text.encode()[: paused.position.start].count(b"\n") + 1
                            raise _Fault(fault.result, f"line {line}: {fault.text}", final=True) from None
                        raised = fault
                        answer = {"exception": fault.kind(fault.text)}
                    paused = paused.resume(answer)
                return paused.output
        except monty.MontyError as error:
            own_lines = range(program.code.count("\n") + 1)
            lines = [frame.line for frame in getattr(error, "traceback", list)() if frame.line in own_lines]
            where = f"line {lines[-1]}: " if lines else ""
            cause = error.exception()
            if raised and str(cause) == raised.text:
                raise _Fault(raised.result, where + (str(error) if raised.result == "error" else raised.text)) from None
            misuse = nested and not lines and isinstance(cause, TypeError)
            raise _Fault("misuse" if misuse else "error", where + str(cause if misuse else error)[:300]) from None

    def _print(self, _: str, text: str) -> None:
        self.printed = (self.printed + text)[-_PRINTED:]

    def _answer(self, call: Any) -> Steps:
        name = str(call.function_name)
        args = call.args
        named = call.kwargs
        if time.monotonic() - self._since > self._limits.seconds:
            raise _Fault("error", f"it computed for {self._limits.seconds:g} s without using an option", final=True)
        if call.is_os_function:
            raise _Fault("error", "a program has no files, network or system", PermissionError)
        # A stored skill keeps its name, even one that an option or a query has since been given.
        callee = None if name in QUERIES else self._skills(name)
        try:
            if name in QUERIES:
                return QUERIES[name](Queries(self._now, self._mission), *args, **named)
            if name in SHARED_QUERIES and not callee:
                self.queries += 1
                self.memory.observe(self._now)
                return ask(name, args, named, self.memory)
            option = _option(name, args, named) if name in OPTIONS and not callee else None
        except Unmet as need:
            raise _Fault("unmet", str(need)) from None
        except (HewerError, TypeError, OverflowError) as error:
            raise _Fault("error", str(error).removeprefix("Queries.")[:300], ValueError) from None
        if option:
            return (yield from self._carry_out(option))
        if not callee:
            raise _Fault("error", str(unknown("function", name, [*OPTIONS, *QUERIES, *SHARED_QUERIES])), NameError)
        if len(self._deadlines) >= self._limits.depth:
            raise _Fault("error", f"skills call skills over {self._limits.depth} deep", RecursionError)
        return (yield from self._call(callee, args, named))

    def _carry_out(self, option: Option) -> Steps:
        if not (late := self.overdue()):
            if reason := self._refuse(option) or option.failed_precondition(self._now, self._mission):
                raise _Fault("unmet", f"{option} cannot start: {reason}")
            self.options += 1
            outcome = yield option
            if outcome.status == "succeeded":
                return
            if not (late := self.overdue()):
                result = "timed_out" if outcome.status == "timed_out" else "failed"
                raise _Fault(result, f"{option} {outcome.status.replace('_', ' ')}: {outcome.reason}")
        # Running out of time that a caller has used up says nothing of this skill.
        own = self.ticks >= self._deadlines[-1][0] or self.ticks >= self._limits.ticks
        raise _Fault("timed_out" if own else "interrupted", f"{option}: {late}", final=self.ticks >= self._limits.ticks)
