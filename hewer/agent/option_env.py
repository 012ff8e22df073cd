"""A Gymnasium env in which one step is one option, for training planners by reinforcement."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any

import gymnasium as gym
import numpy as np

from hewer.agent.factory import make_agent
from hewer.core.errors import HewerError, whole
from hewer.core.options import OPTIONS, STANDARD, Option, Outcome, make_option, option_names
from hewer.core.percept import Percept
from hewer.core.roles import Planner
from hewer.core.settings import between, checked
from hewer.planners.option_view import OptionView, view_space

_STANDARD = ("collect", "craft", "smelt", "return_home", "explore", "eat", "shelter", "attack", "flee")
"""The options of the default action space. A trained policy depends on their order."""


def _actions(listed: Any, supported: Collection[str]) -> list[Option]:
    """The options that `OptionEnv`'s argument `options` stands for."""
    if isinstance(listed, str | Mapping) or not isinstance(listed, Iterable):
        raise HewerError(f"options is a list, such as ['standard', Collect('log', 2)], not {listed!r:.40}")
    actions: list[Option] = []
    for entry in listed:
        if isinstance(entry, Option):
            option_names([type(entry)])  # the mask is made from the registered class's offers
            actions.append(entry)
        elif isinstance(entry, Mapping):
            actions.append(make_option(entry))
        else:
            names = [name for name in _STANDARD if name in supported] if entry == STANDARD else option_names([entry])
            actions += [action for name in names for action in OPTIONS[name].env_actions()]
    return actions


class _Relay(Planner):
    """Hands the agent whichever option the env's user has chosen."""

    name = "option env"
    may_block = False
    chosen: Option | None = None

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        chosen = self.chosen
        self.chosen = None
        return chosen


class OptionEnv(gym.Env[Any, Any]):
    """Any of Hewer's envs, with a controller and the safety layer inside it.

    ## Action Space
    An index into `options`. `action_masks()` and `info["action_mask"]` say which can start, by the state alone.
    One that cannot start fails, and takes a tick.

    ## Observation Space
    `inventory` and `wanted` (how many of the mission's items are lacking) as logarithms, and `status`.
    `GOODS` and `STATUS`, in `hewer.planners.option_view`, name their entries.

    ## Rewards
    The task's, summed over the option's ticks.

    ## Episode End
    As the task's. It is also truncated after `max_decisions` steps, or if the safety layer stops the agent.

    ## Information
    The task's, with `outcome`: the option's line of the decision log.

    Args:
        env: The env to wrap.
        options: The actions. Each is an option, a mapping for `make_option`, or an option's name or class, which
            stands for its `env_actions()`. `standard` stands for the default list.
        controller: As for `make_agent`.
        safety: As for `make_agent`.
        max_decisions: The most steps in an episode.

    Raises:
        HewerError: If there are no options, or the controller cannot do one.
    """

    @checked
    def __init__(
        self,
        env: gym.Env,
        options: Any = None,
        controller: Any = "scripted",
        safety: Any = None,
        max_decisions: Annotated[int, between(1, 10**9)] = 200,
    ) -> None:
        self.env = env
        self.max_decisions = max_decisions
        self._relay = _Relay()
        self.agent = make_agent(env.observation_space, env.action_space, self._relay, controller, safety)
        supported = self.agent.controller.options
        self.options = _actions([STANDARD] if options is None else options, supported)
        if not self.options:
            raise HewerError("options is empty")
        if unsupported := {option.name for option in self.options} - set(supported):
            raise HewerError(f"the controller cannot {min(unsupported)}")
        self.action_space = gym.spaces.Discrete(len(self.options))
        self.observation_space = view_space()
        self.metadata = env.metadata
        self.render_mode = env.render_mode
        self._mask: np.ndarray | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        obs, info = self.env.reset(seed=seed, options=options)
        self._view = OptionView(info["mission"], self.options, self._relay.cannot)
        self._steps = 0
        self._relay.chosen = None
        self.agent.reset(info["mission"])
        return self._observe(self.agent.look(obs)), {**info, "action_mask": self.action_masks()}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.action_masks()  # which refuses a step before the first reset
        agent = self.agent
        earlier = len(agent.decisions)
        self._relay.chosen = self.options[whole("the action", np.asarray(action).item(), 0, len(self.options) - 1)]
        self._steps += 1
        total = 0.0
        while True:
            obs, reward, terminated, truncated, info = self.env.step(agent.move())
            total += float(reward)
            now = agent.look(obs)
            if terminated or truncated or agent.done or (agent.idle and self._relay.chosen is None):
                break
        if not (terminated or truncated) and (agent.done or self._steps >= self.max_decisions):
            truncated = True
            info = {**info, "stop_reason": agent.stop_reason or "decision_limit"}
        if terminated or truncated:
            agent.close()
        own = [row for row in agent.decisions[earlier:] if row["source"] == "planner"]
        observation = self._observe(now)
        info = {**info, "outcome": own[-1] if own else None, "action_mask": self.action_masks()}
        return observation, total, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """Which actions can start now."""
        if self._mask is None:
            raise gym.error.ResetNeeded("call reset() first")
        return self._mask.copy()

    def _observe(self, now: Percept) -> dict[str, np.ndarray]:
        observation, self._mask = self._view.observe(now, self.agent.last_outcome)
        return observation

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()
