"""A Gymnasium env in which one step is one option, for training planners by reinforcement."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from hewer.agent.factory import make_agent
from hewer.core import options as kinds
from hewer.core.errors import HewerError, whole
from hewer.core.options import OPTIONS, Option, Outcome, make_option
from hewer.core.percept import Percept
from hewer.core.roles import Planner
from hewer.core.rules import DAY, GROUPS, ITEMS, SMELTING, is_night, members
from hewer.planners.candidates import CRAFTED, GATHERED, offers
from hewer.planners.llm.phrases import phrase_of
from hewer.planners.llm.state_text import STATIONS, StateText

GOODS = (*ITEMS[1:], *GROUPS)
"""What the entries of `inventory` and `wanted` stand for."""
STATUS = ("health", "food", "time", "night", "from_home", "from_target", *STATIONS, "hostiles", "last_failed")
_SCALE = math.log1p(36 * 64)


def default_options() -> list[Option]:
    smelted = ("log", *(item for item in SMELTING if item not in members("log")))
    return [
        *(kinds.Collect(item, n) for item in GATHERED for n in (1, 4, 32)),
        *(kinds.Collect(station) for station in STATIONS),
        *(kinds.Craft(item, n) for item in CRAFTED for n in (1, 4)),
        *(kinds.Smelt(item, n) for item in smelted for n in (1, 3)),
        *(kinds.ReturnHome(), kinds.Explore(), kinds.Eat(), kinds.Shelter(), kinds.Attack(), kinds.Flee()),
    ]


class _Relay(Planner):
    """Hands the agent whichever option the env's user has chosen."""

    name = "option env"
    chosen: Option | None = None

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        chosen, self.chosen = self.chosen, None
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
    """

    def __init__(
        self,
        env: gym.Env,
        options: Sequence[Option | Mapping[str, Any]] | None = None,
        controller: Any = "scripted",
        safety: Any = None,
        max_decisions: int = 200,
    ) -> None:
        self.env, self._relay = env, _Relay()
        self.max_decisions = whole("max_decisions", max_decisions, 1, 10**9)
        self.agent = make_agent(env.observation_space, env.action_space, self._relay, controller, safety)
        able = getattr(self.agent.controller, "options", OPTIONS)
        listed = [option for option in default_options() if option.name in able] if options is None else options
        self.options = [option if isinstance(option, Option) else make_option(option) for option in listed]
        lacking = sorted({option.name for option in self.options} - set(able))
        if lacking or not self.options:
            raise HewerError(f"the controller cannot {lacking[0]}" if lacking else "options is empty")
        self.action_space = gym.spaces.Discrete(len(self.options))
        sizes = {"inventory": len(GOODS), "wanted": len(GOODS), "status": len(STATUS)}
        self.observation_space = gym.spaces.Dict({key: gym.spaces.Box(0, 1, (n,)) for key, n in sizes.items()})
        self.metadata, self.render_mode = env.metadata, env.render_mode
        self._mask: np.ndarray | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        obs, info = self.env.reset(seed=seed, options=options)
        self._briefing, self._steps, self._relay.chosen = StateText(info["mission"]), 0, None
        self.agent.reset(info["mission"])
        return self._observe(self.agent.look(obs)), {**info, "action_mask": self.action_masks()}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.action_masks()
        agent, total, first = self.agent, 0.0, len(self.agent.decisions)
        self._relay.chosen = self.options[whole("the action", np.asarray(action).item(), 0, len(self.options) - 1)]
        self._steps += 1
        while True:
            obs, reward, terminated, truncated, info = self.env.step(agent.move())
            total += float(reward)
            now = agent.look(obs)
            if terminated or truncated or agent.done or (agent.idle and self._relay.chosen is None):
                break
        if not (terminated or truncated) and (agent.done or self._steps >= self.max_decisions):
            truncated, info = True, {**info, "stop_reason": agent.stop_reason or "decision_limit"}
        if terminated or truncated:
            agent.close()
        own = [row for row in agent.decisions[first:] if row["source"] == "planner"]
        outcome = own[-1] if own else None
        observation = self._observe(now)
        info = {**info, "outcome": outcome, "action_mask": self.action_masks()}
        return observation, total, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        if self._mask is None:
            raise gym.error.ResetNeeded("call reset() first")
        return self._mask.copy()

    def _observe(self, now: Percept) -> dict[str, np.ndarray]:
        briefing, mission, last = self._briefing, self._briefing.mission, self.agent.last_outcome
        briefing.update(now, last)
        offered = {str(offer) for offer in offers(now, briefing, cannot=self._relay.cannot)} | (
            {"attack monster"} if now.hostiles else set()
        )
        mask = [
            phrase_of(o, numbers=False) in offered and o.failed_precondition(now, mission) is None for o in self.options
        ]
        # A policy cannot sample from nothing, so where no option can start, all are open, and fail.
        self._mask = np.array(mask) if any(mask) else np.ones(len(mask), bool)
        held = np.array([now.count(name) for name in GOODS])
        wanted = np.array([mission.items.get(name, 0) for name in GOODS]) - held
        stations = briefing.stations(now)
        status = (
            *(now.health / 20, now.food / 20, now.time % DAY / DAY, is_night(now.time)),
            *(math.log1p(math.dist(now.pos, place or now.pos)) / _SCALE for place in (mission.home, mission.target)),
            *(station in stations for station in STATIONS),
            *(len(now.hostiles) / 4, last is not None and last.status != "succeeded"),
        )
        parts = {"inventory": np.log1p(held) / _SCALE, "wanted": np.log1p(wanted.clip(0)) / _SCALE, "status": status}
        return {key: np.clip(part, 0, 1).astype(np.float32) for key, part in parts.items()}

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()
