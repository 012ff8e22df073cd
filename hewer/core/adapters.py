"""Lets a plain object with the right methods serve as a planner or a controller.

This is the only place that looks to see which members such an object has. Everything else is given the adapter.
"""

from typing import Any

from hewer.core.action import Action
from hewer.core.errors import HewerError
from hewer.core.options import Outcome
from hewer.core.percept import Percept
from hewer.core.roles import Controller, Decision, Part, Planner


def has_methods(candidate: object, *names: str) -> bool:
    """Whether an object, which is not itself a class, has all of some methods."""
    return not isinstance(candidate, type) and all(callable(getattr(candidate, name, None)) for name in names)


def _require_methods(role: str, candidate: object, *names: str) -> None:
    if not has_methods(candidate, *names):
        raise HewerError(
            f"a {role} is a name, a mapping, a subclass of {role.title()}, or an object with the methods "
            f"{', '.join(names)}; not {candidate!r:.60}"
        )


def forwarded(name: str, default: Any) -> Any:
    """A property that reads a member of `self.wrapped`, or else a default. A function becomes the adapter's method."""

    def read(adapter: Any) -> Any:
        fallback = default.__get__(adapter) if callable(default) else default
        return getattr(adapter.wrapped, name, fallback)

    return property(read)


class _Adapter(Part):
    def __init__(self, wrapped: Any) -> None:
        self.wrapped = wrapped
        self.parts = (wrapped,)
        self.name = getattr(wrapped, "name", type(wrapped).__name__)

    assists = forwarded("assists", Part.assists)
    max_call_seconds = forwarded("max_call_seconds", Part.max_call_seconds)
    reset = forwarded("reset", Part.reset)
    metrics = forwarded("metrics", Part.metrics)
    log_fields = forwarded("log_fields", Part.log_fields)
    provenance = forwarded("provenance", Part.provenance)
    dump_memory = forwarded("dump_memory", Part.dump_memory)
    load_memory = forwarded("load_memory", Part.load_memory)


class PlannerAdapter(_Adapter, Planner):
    """A planner that stands for an object with `reset` and `decide`, which it keeps as `wrapped`."""

    required_options = forwarded("required_options", Planner.required_options)
    on_tick = forwarded("on_tick", Planner.on_tick)
    ready = forwarded("ready", Planner.ready)
    interrupt_reason = forwarded("interrupt_reason", Planner.interrupt_reason)
    planned_options = forwarded("planned_options", Planner.planned_options)
    bind_controller = forwarded("bind_controller", Planner.bind_controller)

    def decide(self, now: Percept, last: Outcome | None) -> Decision:
        return self.wrapped.decide(now, last)


class ControllerAdapter(_Adapter, Controller):
    """A controller that stands for an object with `reset`, `start` and `act`, which it keeps as `wrapped`."""

    options = forwarded("options", Controller.options)
    observations = forwarded("observations", Controller.observations)
    needs_commands = forwarded("needs_commands", Controller.needs_commands)
    state = forwarded("state", Controller.state)
    rate = forwarded("rate", Controller.rate)
    looked = forwarded("looked", Controller.looked)
    latency = forwarded("latency", Controller.latency)
    start = forwarded("start", Controller.start)
    cannot = forwarded("cannot", Controller.cannot)

    def act(self, now: Percept) -> Action:
        return self.wrapped.act(now)


def as_planner(candidate: object) -> Planner:
    """A planner as it is, or any other object in an adapter.

    Raises:
        HewerError: If the object lacks `reset` or `decide`.
    """
    if isinstance(candidate, Planner):
        return candidate
    _require_methods("planner", candidate, "reset", "decide")
    return PlannerAdapter(candidate)


def as_controller(candidate: object) -> Controller:
    """A controller as it is, or any other object in an adapter.

    Raises:
        HewerError: If the object lacks `reset`, `start` or `act`.
    """
    if isinstance(candidate, Controller):
        return candidate
    _require_methods("controller", candidate, "reset", "start", "act")
    return ControllerAdapter(candidate)
