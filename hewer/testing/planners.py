"""Checks a planner against its contract, by letting it play the start of an episode a few times."""

from collections.abc import Callable, Collection
from contextlib import closing, nullcontext
from typing import Any

import gymnasium as gym

from hewer.agent import Agent, make_agent
from hewer.agent.guarded_planner import option_from
from hewer.core.errors import HewerError, where_and_why
from hewer.core.mission import Mission
from hewer.core.options import OPTIONS, Option, OptionFailed, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import Planner
from hewer.testing import parts
from hewer.testing.parts import blamed, require, unchanged


class _Checked(Planner):
    """Passes each call on to a planner, and checks what comes back."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.name = planner.name

    def bind_controller(self, cannot: Callable[[Option], str | None]) -> None:
        self.planner.bind_controller(cannot)

    def reset(self, mission: Mission) -> None:
        self.chosen: list[tuple[int, Option]] = []
        with blamed(f"{self.name}.reset"):
            self.planner.reset(mission)

    def _call(self, method: str, function: Callable[..., Any], now: Percept, *more: Any) -> Any:
        called = f"{self.name}.{method}"
        try:
            with blamed(called), unchanged(now, called):
                return function(now, *more)
        except OptionFailed as error:
            raise AssertionError(f"{called} raised OptionFailed; a planner gives up with GiveUp") from error

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        decision = self._call("decide", self.planner.decide, now, last)
        try:
            option = option_from(decision)
        except HewerError as error:
            raise AssertionError(f"{self.name}: {error}") from error
        if option is not None:
            self.chosen.append((now.tick, option))
        return option

    def ready(self, now: Percept, last: Outcome | None) -> bool:
        ready = self._call("ready", self.planner.ready, now, last)
        require(ready in (True, False), f"{self.name}.ready must return True or False, not {ready!r:.60}")
        return ready

    def interrupt_reason(self, now: Percept, running: Option) -> str | None:
        reason = self._call("interrupt_reason", self.planner.interrupt_reason, now, running)
        parts.check_reason(f"{self.name}.interrupt_reason", reason)
        return reason

    def planned_options(self, now: Percept) -> Collection[Option]:
        planned = self._call("planned_options", self.planner.planned_options, now)
        require(
            isinstance(planned, Collection) and all(isinstance(option, Option) for option in planned),
            f"{self.name}.planned_options must return a list of Options, not {planned!r:.60}",
        )
        return planned

    def log_fields(self) -> dict[str, Any]:
        return parts.check_log_fields(self.planner)


def check_planner(planner: Any, *, env: gym.Env | None = None, controller: Any = "scripted", ticks: int = 600) -> None:
    """Check that a planner keeps to its contract. This says nothing of how well it plans.

    It checks the types of all that the planner declares and returns, that its metrics and log fields can be stored,
    that it leaves the observation alone, and that `reset` makes it forget. It warns if the same episode does not give
    the same decisions. A planner that asks a model does ask it, for up to five short episodes.

    Args:
        planner: A class, a registered name, `module:Class`, or a mapping of `kind` and settings. An object will do too,
            but state that it keeps across `reset` then draws only the warning.
        env: The env to play in. By default the task is to obtain a wooden pickaxe, from `state`.
        controller: The controller that carries its options out, as for `make_agent`.
        ticks: The most ticks to play in each episode.

    Raises:
        AssertionError: With one line that says what is wrong. If the planner threw, its exception is the cause.
    """
    with nullcontext(env) if env else closing(gym.make("hewer/Obtain-v0", item="wooden_pickaxe", obs="state")) as world:

        def build() -> Agent:
            try:
                made = make_agent(world.observation_space, world.action_space, planner, controller, debug=True)
            except Exception as error:
                why = str(error) if isinstance(error, HewerError) else where_and_why(error)
                raise AssertionError(f"the planner cannot be built: {why}") from error
            return Agent(_Checked(made.planner), made.controller, made.mode, made.codec, made.safety, debug=True)

        def play(agent: Agent) -> dict[str, Any]:
            return _play(world, agent, ticks)

        agent = build()
        checked: Any = agent.planner
        parts.check_labels(checked.planner)
        parts.check_names(f"{checked.name}.required_options", checked.planner.required_options, "option", OPTIONS)
        first = play(agent)
        require(
            first["decisions"],
            f"{checked.name} chose no option ({agent.stop_reason or 'it was never ready'}); "
            "see that decide returns one, or pass an env= with a task that it can do",
        )
        parts.check_repeats(checked.name, agent, first, build, play)
        parts.check_state(checked.planner, agent.supervisor.mission)


def _play(env: gym.Env, agent: Agent, ticks: int) -> dict[str, Any]:
    checked: Any = agent.planner
    obs, info = env.reset(seed=parts.SEED)
    agent.reset(info["mission"])
    for _ in range(ticks):
        obs, _, terminated, truncated, _ = env.step(agent.act(obs))
        if agent.done or terminated or truncated:
            break
    return {"decisions": checked.chosen, "metrics": parts.check_metrics(checked.planner)}
