"""Building an agent from names, config mappings or a user's own objects, and checking that the parts fit."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from gymnasium import spaces

from hewer.agent.agent import Agent
from hewer.agent.clock import Clock
from hewer.agent.safety import Safety
from hewer.core.codecs import codec_of
from hewer.core.errors import HewerError, choose
from hewer.core.observation import MODES, mode_of
from hewer.core.options import OPTIONS
from hewer.core.roles import Controller, Planner
from hewer.core.settings import refuse_unknown
from hewer.runtime.extras import needing_extra

PLANNERS = {
    "rules": "hewer.planners.rules:RulePlanner",
    "random": "hewer.planners.random:RandomPlanner",
    "llm": "hewer.planners.llm.planner:LLMPlanner",
    "saycan": "hewer.planners.saycan:SayCanPlanner",
}
CONTROLLERS = {
    "scripted": "hewer.policies.scripted.controller:ScriptedController",
    "reactive": "hewer.policies.skills.reactive:ReactiveController",
    "visual": "hewer.policies.visual.controller:VisualController",
    "vpt": "hewer.policies.visual.released:VPTController",
    "mediated": "hewer.policies.mediated.controller:MediatedController",
    "slowed": "hewer.policies.rate_limited:SlowedController",
    "open_loop": "hewer.policies.rate_limited:OpenLoopController",
    "mixed": "hewer.policies.compound:MixedController",
}
_GIVEN = ("clock", "actions")
"""Arguments that only `make_agent` gives to Hewer's own parts."""


def kind_named(role: str, name: Any) -> str:
    """A key of `PLANNERS` or `CONTROLLERS`, or `module:Class` as it stands."""
    if re.fullmatch(r"[\w.]+:\w+", str(name).strip()):
        return name.strip()
    return choose(role, str(name).replace("-", "_"), PLANNERS if role == "planner" else CONTROLLERS)


def _own_class(role: str, path: str) -> type:
    """Only a subclass is accepted, so that a config cannot call any function that it likes."""
    module, _, name = path.partition(":")
    try:
        kind = getattr(import_module(module), name, None)
    except (ImportError, TypeError, ValueError) as error:
        raise HewerError(f"cannot import the {role} {path!r:.80}: {error}") from None
    base = Planner if role == "planner" else Controller
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise HewerError(f"{path:.80} must name a subclass of hewer.core.roles.{base.__name__}")
    return kind


def _build(role: str, spec: Any, kinds: Mapping[str, str], methods: tuple[str, ...], **defaults: Any) -> Any:
    if not isinstance(spec, (str, Mapping)):
        missing = [name for name in methods if not callable(getattr(spec, name, None))]
        if missing or isinstance(spec, type):
            raise HewerError(f"a {role} is a name, a mapping, or an object with the methods {', '.join(methods)}")
        return spec
    settings = {"kind": spec} if isinstance(spec, str) else dict(spec)
    if "kind" not in settings:
        raise HewerError(f"a {role}'s settings need a 'kind': one of {', '.join(kinds)}")
    chosen = kind_named(role, settings.pop("kind"))
    if chosen in kinds:
        module, _, name = kinds[chosen].partition(":")
        with needing_extra("train"):
            kind = getattr(import_module(module), name)
    else:
        kind = _own_class(role, chosen)
    named = [key for key, part in inspect.signature(kind).parameters.items() if part.kind != part.VAR_KEYWORD]
    accepted = [*named, *getattr(kind, "more_settings", ())]
    theirs = [name for name in accepted if name not in _GIVEN or chosen not in kinds]
    refuse_unknown(f"setting of the {kind.name} {role}", settings, theirs)
    for key in settings.keys() & getattr(kind, "takes_controllers", ()):
        settings[key] = _build(role, settings[key], kinds, methods, **defaults)
    return kind(**{key: value for key, value in defaults.items() if key in accepted} | settings)


def make_agent(
    observation_space: spaces.Space,
    action_space: spaces.Space,
    planner: Any = "rules",
    controller: Any = "scripted",
    safety: Any = None,
    clock: Any = "paused",
) -> Agent:
    """An agent for an env's spaces. Parts that do not fit each other, or the env, are refused here."""
    mode, codec, settings = mode_of(observation_space), codec_of(action_space), Safety.parse(safety)
    clock = Clock.parse(clock)
    images = [box.shape[:2] for key, box in observation_space.items() if key in ("pov", "ids")]  # type: ignore[attr-defined]
    known = {"delay": settings.delay, "obs": mode, "size": images[0] if images else None}
    known |= {"actions": codec.name, "clock": Clock(clock.kind, clock.seconds)}
    controller = _build("controller", controller, CONTROLLERS, ("reset", "start", "act"), **known)
    able = getattr(controller, "options", OPTIONS)
    planner = _build("planner", planner, PLANNERS, ("reset", "decide"), offer=tuple(able))
    for part, key in ((planner, "planner_seconds"), (controller, "watchdog_seconds")):
        if hasattr(part, "max_call_seconds") and not isinstance(safety, Safety) and key not in (safety or {}):
            # A model's own timeouts and retries come first, since they can say what went wrong.
            settings = replace(settings, **{key: min(part.max_call_seconds, 86_400)})
    name = getattr(controller, "name", type(controller).__name__)
    modes = getattr(controller, "observations", MODES)
    if mode not in modes:
        raise HewerError(f"the {name} controller needs obs to be one of {', '.join(modes)}, and this env gives {mode}")
    if getattr(controller, "needs_commands", False) and not codec.has_commands:
        raise HewerError(
            f"the {name} controller gives inventory commands, for which actions={codec.name!r} has no room"
        )
    missing = set(getattr(planner, "options", ())) - set(able)
    if missing:
        raise HewerError(f"the planner needs {', '.join(sorted(missing))}, which the {name} controller cannot do")
    agent = Agent(planner, controller, mode, codec, settings, clock)
    if hasattr(planner, "cannot"):
        planner.cannot = agent.cannot
    return agent
