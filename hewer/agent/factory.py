"""Builds an agent from names, config mappings or a user's own objects, and checks that the parts fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gymnasium import spaces

from hewer.agent.agent import Agent
from hewer.agent.clock import Clock
from hewer.agent.safety import LONGEST_CALL, Safety
from hewer.core.adapters import as_controller, as_planner
from hewer.core.codecs import Codec, codec_of
from hewer.core.errors import HewerError
from hewer.core.observation import mode_of
from hewer.core.options import STANDARD_OPTIONS, Option, option_names
from hewer.core.registry import CONTROLLERS, OPTIONS, PLANNERS, Registry, is_path
from hewer.core.roles import Controller, Planner


def make_agent(
    observation_space: spaces.Space,
    action_space: spaces.Space,
    planner: Any = "rules",
    controller: Any = "scripted",
    safety: Safety | Mapping[str, Any] | None = None,
    clock: Clock | Mapping[str, Any] | str | None = "paused",
    *,
    options: Sequence[str | type[Option]] = (),
    debug: bool = False,
) -> Agent:
    """Join a planner to a controller, for an env with these spaces.

    When it builds a part itself, it fills in those arguments of the constructor that have one of the following names,
    unless the part's settings give them:

    - `obs` (controller): the env's observation mode, such as "state".
    - `size` (controller): the height and width of the env's frames, or None if it gives none.
    - `actions` (controller): the env's action format, such as "flat".
    - `delay` (controller): the ticks from an observation to the effect of acting on it, which is `safety.delay`.
    - `clock` (controller): a `Clock` of the agent's kind, for a controller that has to wait for a model.
    - `offer` (planner): the names of those of Hewer's options that the controller can do, and of `options`.

    Args:
        observation_space: The env's observation space.
        action_space: The env's action space.
        planner: A registered name, `module:Class`, a class, a mapping of `kind` and settings, or an object.
        controller: The same, for the controller.
        safety: The settings of the safety layer; see `Safety`.
        clock: What the world does while the planner thinks; see `Clock`.
        options: Your own options, to be offered to the planner beside Hewer's. Each is a registered name, a class or
            `module:Class`, and is registered if it was not.
        debug: Call both parts in this thread, with no time limit, and let their exceptions through.

    Raises:
        HewerError: If a setting will not do, or the parts do not fit each other or the env.
    """
    mode = mode_of(observation_space)
    codec = codec_of(action_space)
    settings = Safety.parse(safety)
    clock = Clock.parse(clock)
    extra_options = _registered(options)

    controllers_clock = Clock(clock.kind, clock.seconds)
    controllers_clock.threaded = not debug
    supplied = {
        "obs": mode,
        "size": _frame_size(observation_space),
        "actions": codec.name,
        "delay": settings.delay,
        "clock": controllers_clock,
    }
    controller = as_controller(_build(CONTROLLERS, controller, **supplied))
    planner = as_planner(_build(PLANNERS, planner, offer=_offer(controller, extra_options)))
    _check_fit(planner, controller, mode, codec)

    if not isinstance(safety, Safety):
        for part, limit in ((planner, "planner_seconds"), (controller, "watchdog_seconds")):
            # A model's own timeouts and retries come first, since they can say what went wrong.
            if part.max_call_seconds is not None and limit not in (safety or {}):
                settings = replace(settings, **{limit: min(part.max_call_seconds, LONGEST_CALL)})
    return Agent(planner, controller, mode, codec, settings, clock, debug=debug)


def _build(registry: Registry[Any], spec: Any, **supplied: Any) -> object:
    """The part that a spec describes. Anything that is not a spec is taken to be a part already."""
    return registry.build(spec, **supplied) if isinstance(spec, str | Mapping | type) else spec


def _registered(options: Sequence[str | type[Option]]) -> tuple[str, ...]:
    """The names of some options. Those given as a class or as `module:Class` are registered first."""
    if isinstance(options, str) or not isinstance(options, Sequence):
        raise HewerError(f"options is a list of options, such as ['my_option:MyOption'], not {options!r:.40}")
    return option_names(
        OPTIONS.register(OPTIONS.class_in(one)) if isinstance(one, type) or is_path(one) else one for one in options
    )


def _offer(controller: Controller, extra: Sequence[str]) -> tuple[str, ...]:
    """An option that is merely registered is left out, so that importing a module changes no other run."""
    for name in extra:
        if name not in controller.options:
            raise HewerError(
                f"the {controller.name} controller cannot do the option {name}; attach a routine for it, "
                f"or give it to a controller that can, as in {{kind: mixed, {name}: ..., default: scripted}}"
            )
    standard = [name for name in controller.options if name in STANDARD_OPTIONS]
    return tuple(dict.fromkeys([*standard, *extra]))


def _frame_size(observation_space: Any) -> tuple[int, ...] | None:
    return next((box.shape[:2] for key, box in observation_space.items() if key in ("pov", "ids")), None)


def _check_fit(planner: Planner, controller: Controller, mode: str, codec: Codec) -> None:
    called = f"the {controller.name} controller"
    if mode not in controller.observations:
        modes = ", ".join(controller.observations)
        raise HewerError(f"{called} needs obs to be one of {modes}, and this env gives {mode}")
    if controller.needs_commands and not codec.has_commands:
        raise HewerError(f"{called} gives inventory commands, for which actions={codec.name!r} has no room")
    if isinstance(planner.required_options, str):
        names = planner.required_options
        raise HewerError(f"{planner.name}.required_options must be a list of names, not one string; write ({names!r},)")
    if missing := set(planner.required_options) - set(controller.options):
        raise HewerError(f"the planner needs {', '.join(sorted(missing))}, which {called} cannot do")
