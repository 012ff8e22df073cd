"""A Gymnasium env in which one step is one option, for training planners by reinforcement."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any

import gymnasium as gym
import numpy as np

from hewer.agent.factory import make_agent
from hewer.core.errors import HewerError, whole
from hewer.core.options import OPTIONS, STANDARD, Option, Outcome, make_option, option_names
from hewer.core.percept import Percept
from hewer.core.roles import Planner
from hewer.core.rules import DAY, GROUPS, ITEMS, is_night
from hewer.core.settings import between, checked
from hewer.planners.candidates import offers
from hewer.planners.llm.state_text import STATIONS, StateText

GOODS = (*ITEMS[1:], *GROUPS)
"""What the entries of `inventory` and `wanted` stand for."""
STATUS = ("health", "food", "time", "night", "from_home", "from_target", *STATIONS, "hostiles", "last_failed")
_SCALE = math.log1p(36 * 64)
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
    `inventory` and `wanted` (how many of the mission's items are lacking) by `GOODS`, as logarithms, and `status`.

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
        self._names = {option.name for option in self.options}
        if not self.options:
            raise HewerError("options is empty")
        if unsupported := self._names - set(supported):
            raise HewerError(f"the controller cannot {min(unsupported)}")
        self.action_space = gym.spaces.Discrete(len(self.options))
        sizes = {"inventory": len(GOODS), "wanted": len(GOODS), "status": len(STATUS)}
        self.observation_space = gym.spaces.Dict({key: gym.spaces.Box(0, 1, (n,)) for key, n in sizes.items()})
        self.metadata = env.metadata
        self.render_mode = env.render_mode
        self._mask: np.ndarray | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        obs, info = self.env.reset(seed=seed, options=options)
        self._briefing = StateText(info["mission"])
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
        self._briefing.update(now, self.agent.last_outcome)
        self._mask = self._possible(now)
        held = np.array([now.count(name) for name in GOODS])
        wanted = np.array([self._briefing.mission.items.get(name, 0) for name in GOODS]) - held
        parts = {
            "inventory": np.log1p(held) / _SCALE,
            "wanted": np.log1p(wanted.clip(0)) / _SCALE,
            "status": self._status(now),
        }
        return {key: np.clip(part, 0, 1).astype(np.float32) for key, part in parts.items()}

    def _possible(self, now: Percept) -> np.ndarray:
        menu = offers(now, self._briefing, self._names, self._relay.cannot)
        phrases = {offer.least().phrase(numbers=False) for offer in menu}
        mask = [
            option.is_offered(phrases, now) and option.failed_precondition(now, self._briefing.mission) is None
            for option in self.options
        ]
        # A policy cannot sample from nothing, so where no option can start, all are open, and fail.
        return np.array(mask) if any(mask) else np.ones(len(mask), bool)

    def _status(self, now: Percept) -> np.ndarray:
        mission = self._briefing.mission
        last = self.agent.last_outcome
        near = self._briefing.stations(now)
        status: dict[str, float] = {
            "health": now.health / 20,
            "food": now.food / 20,
            "time": now.time % DAY / DAY,
            "night": is_night(now.time),
            "from_home": math.log1p(math.dist(now.pos, mission.home)) / _SCALE,
            "from_target": math.log1p(math.dist(now.pos, mission.target or now.pos)) / _SCALE,
            "hostiles": len(now.hostiles) / 4,
            "last_failed": last is not None and last.status != "succeeded",
        }
        status |= {station: station in near for station in STATIONS}
        return np.array([status[name] for name in STATUS], float)

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()
