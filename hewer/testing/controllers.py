"""Checks a controller against its contract, by giving it a few ticks of each option under each kind of observation."""

import math
import numbers
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from typing import Any

import gymnasium as gym

from hewer.agent import Agent, make_agent
from hewer.core import action as keys
from hewer.core.action import Action
from hewer.core.errors import HewerError, where_and_why
from hewer.core.mission import Mission
from hewer.core.observation import MODES
from hewer.core.options import OPTIONS, Option, OptionFailed, Outcome, make_option
from hewer.core.percept import Percept
from hewer.core.roles import Controller, GiveUp, Planner
from hewer.testing import parts
from hewer.testing.parts import blamed, require, unchanged

_START = {
    "scene": [
        {"from": [-24, 60, -24], "to": [24, 62, 24], "block": "stone"},
        {"from": [-24, 63, -24], "to": [24, 63, 24], "block": "grass_block"},
        {"from": [2, 66, 4], "to": [6, 69, 8], "block": "oak_leaves"},
        {"from": [4, 64, 6], "to": [4, 68, 6], "block": "oak_log"},
    ],
    "pos": [0.5, 64, 0.5],
    "food": 10,
    "entities": [{"type": "pig", "pos": [-3.5, 64, 3.5]}],
    "inventory": {
        "dirt": 64,
        "oak_planks": 64,
        "cobblestone": 64,
        "torch": 16,
        "coal": 8,
        "iron_ore": 8,
        "bread": 4,
        "stone_hoe": 1,
        "crafting_table": 1,
        "furnace": 1,
        "chest": 1,
        "oak_door": 1,
    },
}
"""A meadow with a tree and a pig, and a hungry player who has what each of Hewer's options needs to start."""
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "collect": {"item": "log"},
    "go_to": {"x": 12, "y": 64, "z": -9},
    "craft": {"item": "stick"},
    "smelt": {"item": "iron_ore"},
    "place": {"item": "crafting_table"},
    "attack": {"target": "pig"},
    "use": {"target": "grass_block", "item": "stone_hoe"},
    "give": {"item": "dirt"},
    "deposit": {"item": "dirt"},
    "withdraw": {"item": "dirt"},
    "build": {"blueprint": "hut"},
    "dig": {"x": 2, "y": 63, "z": 0},
    "equip": {"item": "stone_hoe"},
    "drop": {"item": "dirt"},
    "wait": {"ticks": 20},
}
"""For the options whose defaults will not do in that meadow."""


class _NoPlanner(Planner):
    def decide(self, now: Percept, last: Outcome | None) -> None:
        return None


def check_controller(
    controller: Any,
    *,
    options: Iterable[Option | Mapping[str, Any]] = (),
    size: tuple[int, int] = (64, 64),
    ticks: int = 10,
) -> None:
    """Check that a controller keeps to its contract. This says nothing of whether it can finish an option.

    It starts every option that the controller declares, under every kind of observation that it declares, in a small
    meadow. It checks the types of all that the controller declares and returns, that its metrics, log fields and state
    can be stored, that it leaves the observation alone, and that `reset` makes it forget. It warns if the same episode
    does not give the same actions, and if it finds no way to start a declared option.

    Args:
        controller: A class, a registered name, `module:Class`, or a mapping of `kind` and settings. An object will do
            too, but state that it keeps across `reset` then draws only the warning.
        options: The options to try, in place of the checker's own examples of the same names.
        size: The height and width of the frames.
        ticks: The most ticks for which each option runs.

    Raises:
        AssertionError: With one line that says what is wrong. If the controller threw, its exception is the cause.
    """
    given = [one if isinstance(one, Option) else make_option(one) for one in options]
    refusals = []
    repeated = False
    for mode in sorted(MODES, key=lambda mode: mode != "state"):  # `state` is the fastest to play several times
        with closing(gym.make("hewer/Sandbox-v0", obs=mode, size=size)) as env:
            build = partial(make_agent, env.observation_space, env.action_space, _NoPlanner(), controller, debug=True)
            try:
                agent = build()
            except HewerError as refusal:
                refusals.append(refusal)
                continue
            except Exception as error:
                raise AssertionError(f"the controller cannot be built: {where_and_why(error)}") from error
            _check_declarations(agent.controller)
            play = partial(_play, env, given, ticks)
            first = play(agent)
            if not repeated:
                repeated = True
                _report_untried(agent.controller, first["options"])
                parts.check_repeats(agent.controller.name, agent, first, build, play)
                parts.check_state(agent.controller, first["mission"])
    if not repeated:
        raise AssertionError(f"the controller cannot be built: {refusals[0]}") from refusals[0]


def _check_declarations(controller: Controller) -> None:
    parts.check_labels(controller)
    parts.check_names(f"{controller.name}.options", controller.options, "option", OPTIONS)
    parts.check_names(f"{controller.name}.observations", controller.observations, "observation mode", MODES)
    require(len(controller.options), f"{controller.name}.options is empty; list the options that it can do")


def _report_untried(controller: Controller, considered: list[str]) -> None:
    if untried := [name for name in controller.options if name not in considered]:
        warnings.warn(
            f"{controller.name} was not tried with {', '.join(untried)}; pass an example that can start in options=",
            stacklevel=3,
        )


def _examples(name: str, given: list[Option]) -> Iterator[Option]:
    """The options of a name that are worth trying. There are none if its arguments cannot be guessed."""
    if own := [option for option in given if option.name == name]:
        yield from own
    elif name in _ARGUMENTS:
        yield make_option({"option": name, **_ARGUMENTS[name]})
    else:
        try:
            yield from OPTIONS[name].env_actions()[:1]
        except HewerError:
            return


def _play(env: gym.Env, given: list[Option], ticks: int, agent: Agent) -> dict[str, Any]:
    """Run each option in turn, with no safety layer to hide what the controller does."""
    controller = agent.controller
    obs, info = env.reset(seed=parts.SEED, options=_START)
    mission: Mission = info["mission"]
    now = Percept(obs)
    considered = []
    actions = []
    with blamed(f"{controller.name}.reset"):
        controller.reset(mission)
    for option in [one for name in controller.options for one in _examples(name, given)]:
        if option.failed_precondition(now, mission):
            continue
        considered.append(option.name)
        with blamed(f"{controller.name}.cannot"):
            reason = controller.cannot(option)
        parts.check_reason(f"{controller.name}.cannot", reason)
        if reason:
            continue
        case = f", given {option} with obs={agent.mode!r},"
        advice = "; if it is not meant for that, say so in its `options` or `observations`"
        succeeded = option.success_test(now, mission)
        try:
            with blamed(f"{controller.name}.start{case}", advice):
                result = controller.start(option)  # type: ignore[func-returns-value]
            require(result is None, f"{controller.name}.start must return nothing; actions come from act")
            for _ in range(ticks):
                if succeeded(now):
                    break
                with blamed(f"{controller.name}.act{case}", advice), unchanged(now, f"{controller.name}.act"):
                    action = controller.act(now)
                _check_action(controller, action)
                actions.append(action)
                now = Percept(env.step(agent.codec.encode(action))[0], now)
        except OptionFailed as failure:
            require(str(failure), f"{controller.name} raised OptionFailed with no reason for the planner to act on")
        except GiveUp as error:
            raise AssertionError(f"{controller.name} raised GiveUp; a controller gives up with OptionFailed") from error
        parts.check_log_fields(controller)
    metrics = parts.check_metrics(controller)
    return {"options": considered, "actions": actions, "metrics": metrics, "mission": mission}


def _check_action(controller: Controller, action: Any) -> None:
    called = f"{controller.name}.act"
    require(
        isinstance(action, Action),
        f"{called} must return a hewer.core.action.Action, such as Action(FORWARD) or Action(), not {action!r:.60}",
    )
    for name, value in action._asdict().items():
        if name in ("pitch", "yaw"):
            wanted = "a finite number of degrees"
            fits = isinstance(value, numbers.Real) and math.isfinite(value)
        else:
            wanted = "keys joined by |, as in FORWARD | JUMP" if name == "buttons" else "a whole number"
            fits = isinstance(value, numbers.Integral)
        require(fits, f"{called} gave {name}={value!r:.40}, and that must be {wanted}")
    try:
        keys.checked(action)
    except HewerError as error:
        raise AssertionError(f"{called} gave an action that is {error}") from error
    require(
        controller.needs_commands or not action.verb,
        f"{called} gave an inventory command, so its class must set needs_commands = True",
    )
