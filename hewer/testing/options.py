"""`check_option`: whether an option, its claim and its scripted routine keep their contracts."""

import json
import numbers
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import gymnasium as gym

from hewer.agent import make_agent
from hewer.core.errors import HewerError, where_and_why
from hewer.core.mission import Mission
from hewer.core.options import OPTIONS, Claim, Option, Outcome, Situation, World, make_option
from hewer.core.options.offers import offers_from_schema
from hewer.core.percept import Percept
from hewer.core.registry import path_of
from hewer.core.roles import Planner
from hewer.planners.candidates import offers
from hewer.planners.llm.state_text import StateText
from hewer.policies.scripted.controller import ScriptedController

_MOST_TICKS = 3000
_MEADOW = {
    "pos": [0.5, 64, 0.5],
    "scene": [
        {"from": [-40, 50, -40], "to": [40, 60, 40], "block": "stone"},
        {"from": [-40, 61, -40], "to": [40, 62, 40], "block": "dirt"},
        {"from": [-40, 63, -40], "to": [40, 63, 40], "block": "grass_block"},
        {"from": [-10, 67, -10], "to": [-6, 69, -6], "block": "oak_leaves"},
        {"from": [-8, 64, -8], "to": [-8, 68, -8], "block": "oak_log"},
        {"from": [-3, 63, 8], "to": [-2, 63, 9], "block": "water"},
    ],
    "entities": [{"type": "cow", "pos": [-6.5, 64, 6.5]}],
    "food": 10,
    "inventory": {
        "cobblestone": 64,
        "dirt": 64,
        "oak_log": 8,
        "oak_planks": 32,
        "stick": 8,
        "coal": 8,
        "torch": 16,
        "bread": 4,
        "bucket": 1,
        "stone_pickaxe": 1,
        "stone_sword": 1,
        "crafting_table": 1,
        "furnace": 1,
        "chest": 1,
        "oak_door": 1,
    },
}


def check_option(option: Any, start: Mapping[str, Any] | None = None, must_succeed: bool = False) -> None:
    """Check an option's arguments, contract, claim and offers, and run its scripted routine if it has one.

    It is tried on a meadow with a tree, a pond and a cow. The player is hungry, and holds blocks, torches, food and
    stone tools.

    Args:
        option: An option; a class, a name or `module:Class`; or a mapping of one of those, under `kind` or `option`,
            and arguments. Without arguments, its defaults are tried, or else its first offer.
        start: Options of the env's `reset`, such as `inventory` or `scene`, to replace the meadow's.
        must_succeed: Whether the routine must also succeed there, within 3,000 ticks. Otherwise it may fail cleanly.

    Raises:
        AssertionError: With one line that says what is wrong.
    """
    setup = {**_MEADOW, **(start or {})}
    try:
        kind, arguments = _read(option)
        _check_class(kind)
        with _registered(kind):
            for mode in ("state", "visible", "pixels"):
                with closing(gym.make("hewer/Sandbox-v0", obs=mode)) as env:
                    obs, info = env.reset(seed=0, options=setup)
                    now = Percept(obs)
                    mission = info["mission"]
                    world = env.unwrapped.truth  # type: ignore[attr-defined]
                    if mode == "state":
                        sample = _sample(kind, arguments, Situation(now, mission))
                        _check_text(sample)
                    _check_contract(sample, now, mission, world)
                    _check_offers(kind, now, mission)
                    if mode in ScriptedController.observations and kind.name in ScriptedController.options:
                        _check_routine(sample, env, now, mission, world, must_succeed)
                    elif mode == "state":
                        _require(not must_succeed, f"{kind.name} has no routine; see @ScriptedController.routine")
    except AssertionError:
        raise
    except (HewerError, NotImplementedError) as error:
        raise AssertionError(str(error)) from error
    except Exception as error:
        raise AssertionError(f"the option raised {where_and_why(error)}") from error


def _require(holds: object, message: str) -> None:
    if not holds:
        raise AssertionError(message)


def _read(spec: Any) -> tuple[type[Option], Mapping[str, Any]]:
    if isinstance(spec, Option):
        return type(spec), {name: getattr(spec, name) for name in spec.arguments()}
    if not isinstance(spec, Mapping):
        return OPTIONS.class_in(spec), {}
    key = "option" if "option" in spec else "kind"
    return OPTIONS.class_in(spec.get(key, spec)), {name: value for name, value in spec.items() if name != key}


@contextmanager
def _registered(kind: type[Option]) -> Iterator[None]:
    known = kind.name in OPTIONS
    OPTIONS.register(kind)  # which refuses a name that another class has
    try:
        yield
    finally:
        if not known:
            OPTIONS.unregister(kind.name)


def _check_class(kind: type[Option]) -> None:
    called = kind.__name__
    _require(
        kind.success_test is not Option.success_test, f"{called} needs a method success_test(self, start, mission)"
    )
    # A dataclass without a docstring is given its signature for one.
    _require(
        not kind.summary().startswith(f"{called}("), f"{called} needs a docstring, which tells a model what it does"
    )
    for name, path in OPTIONS.paths().items():
        _require(path != path_of(kind) or name == kind.name, f"{called} is registered as {name!r}; give it that name")
    for name in kind.arguments_in_phrase():
        _require(name in kind.arguments(), f"{called}.phrase_arguments lists {name!r}, which is not an argument")
    json.dumps(kind.schema())


def _sample(kind: type[Option], arguments: Mapping[str, Any], situation: Situation) -> Option:
    if arguments or not kind.schema()["required"]:
        return kind.from_arguments(arguments)
    possible = [offer for offer in kind.offers(situation) if all(low <= high for low, high in offer.numbers.values())]
    for offer in possible or offers_from_schema(kind.name, kind.schema()):
        return offer.taken(*offer.examples[0]) if offer.examples else offer.least()
    raise AssertionError(
        f"no planner can be offered {kind.name}: annotate its arguments with between() or one_of(), give them "
        "defaults, or write offers(); to check it as it is, pass an instance"
    )


def _check_text(option: Option) -> None:
    again = make_option(json.loads(json.dumps(option.to_dict())))
    _require(again == option, f"{option} comes back from a log as {again}; its arguments must survive JSON")
    _require(isinstance(option.phrase(), str), f"{option.name}'s phrase must be a string")


def _check_contract(option: Option, now: Percept, mission: Mission, world: World) -> None:
    name = option.name
    reason = option.failed_precondition(now, mission)
    _require(
        reason is None or (isinstance(reason, str) and reason),
        f"{name}'s failed_precondition must return a reason in words, or None, not {reason!r:.40}",
    )
    budget = option.budget(now, mission)
    _require(
        isinstance(budget, numbers.Real) and budget >= 1,  # type: ignore[operator]
        f"{name}'s budget must return a number of ticks, not {budget!r:.40}",
    )
    test = option.success_test(now, mission)
    _require(callable(test), f"{name}'s success_test must return a function of an observation, not {test!r:.40}")
    done = test(now)
    _require(isinstance(option.remainder(now, now), Option), f"{name}'s remainder must return an option")
    claim = option.claim(now, mission)
    if claim is None:
        return
    _require(isinstance(claim, Claim), f"{name}'s claim must return a Claim or None, not {claim!r:.40}")
    stored = Claim.from_dict(json.loads(json.dumps(claim.to_dict())))
    _require(stored == claim, f"{claim!r:.80} comes back from a log changed; use numbers, strings and tuples of them")
    holds = claim.check(world)
    _require(holds is not None, f"{type(claim).__name__}.check must return True or False")
    _require(reason or holds or not done, f"{option} passes its test before anything is done, yet its claim is false")


def _check_offers(kind: type[Option], now: Percept, mission: Mission) -> None:
    for offer in kind.offers(Situation(now, mission)):
        _require(offer.option == kind.name, f"{kind.name} offers {offer.option}; write Offer(cls.name, ...)")
        for name in (*offer.words, *offer.numbers, *offer.fixed):
            _require(name in kind.arguments(), f"{kind.name} offers {name!r}, which is not one of its arguments")
    for offer in offers(now, StateText(mission), [kind.name]):
        phrase = offer.least().phrase(numbers=False)
        _require(phrase == str(offer), f"the offer '{offer}' has the phrase '{phrase}'; set phrase_arguments to match")


class _Once(Planner):
    def __init__(self, option: Option) -> None:
        self._option = option

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        return None if last else self._option


def _check_routine(
    option: Option, env: gym.Env, start: Percept, mission: Mission, world: World, must_succeed: bool
) -> None:
    agent = make_agent(env.observation_space, env.action_space, _Once(option), "scripted", debug=True)
    agent.reset(mission)
    obs = start.obs
    for _ in range(_MOST_TICKS):
        action = agent.act(obs)
        if agent.last_outcome or agent.done:
            break
        obs, _, dead, _, _ = env.step(action)
        if dead:
            break
    outcome = agent.last_outcome
    agent.close()
    mode = "visible" if start.masked else "state"
    if outcome is None:
        _require(not must_succeed, f"{option} has not ended under obs={mode} by tick {_MOST_TICKS:,}")
    elif outcome.status == "succeeded":
        holds = outcome.claim is None or outcome.claim.check(world)
        _require(holds, f"{option} passed its test under obs={mode}, but the world denies {outcome.claim!r:.80}")
    else:
        _require(not must_succeed, f"{option} {outcome.status} under obs={mode}: {outcome.reason}")
