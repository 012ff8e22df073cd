"""Latency and frame skip. Each counts steps of the env inside it, which are ticks unless that repeats actions."""

from collections import deque
from copy import deepcopy
from typing import Annotated, Any

import gymnasium as gym
from gymnasium.utils import RecordConstructorArgs

from hewer.core.action import MAX_REPEAT, NOOP, held
from hewer.core.codecs import as_action, codec_of
from hewer.core.settings import between, checked

MAX_TICKS = 1200
Delay = Annotated[int, between(0, MAX_TICKS)]
Step = tuple[Any, Any, bool, bool, dict[str, Any]]


class ObservationDelay(gym.Wrapper, RecordConstructorArgs):
    """Shows what was observed `ticks` ago, and until then the first observation. Reward and ending are not delayed.

    Args:
        env: The env inside.
        ticks: The delay, from 0 to 1,200.
    """

    @checked
    def __init__(self, env: gym.Env, ticks: Delay) -> None:
        RecordConstructorArgs.__init__(self, ticks=ticks)
        gym.Wrapper.__init__(self, env)
        self.ticks = ticks
        self._waiting: deque[Any] = deque()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(seed=seed, options=options)
        self._waiting = deque(deepcopy(obs) for _ in range(self.ticks))
        return obs, info

    def step(self, action: Any) -> Step:
        obs, reward, terminated, truncated, info = self.env.step(action)
        self._waiting.append(obs)
        return self._waiting.popleft(), reward, terminated, truncated, info


class ActionDelay(gym.Wrapper, RecordConstructorArgs):
    """Carries out each action `ticks` later. Until the first one arrives, nothing is pressed.

    Args:
        env: The env inside.
        ticks: The delay, from 0 to 1,200.
    """

    @checked
    def __init__(self, env: gym.Env, ticks: Delay) -> None:
        RecordConstructorArgs.__init__(self, ticks=ticks)
        gym.Wrapper.__init__(self, env)
        self.ticks = ticks
        self._codec = codec_of(env.action_space)
        self._waiting = deque([NOOP] * self.ticks)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._waiting = deque([NOOP] * self.ticks)
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        self._waiting.append(as_action(self._codec, action))
        return self.env.step(self._waiting.popleft())


class ActionRepeat(gym.Wrapper, RecordConstructorArgs):
    """Does what `repeat=` does, around other wrappers such as a delay. It is slower, as it observes every tick.

    Args:
        env: The env inside.
        ticks: How many ticks a step lasts, from 1 to 1,200.
    """

    @checked
    def __init__(self, env: gym.Env, ticks: Annotated[int, between(1, MAX_REPEAT)]) -> None:
        RecordConstructorArgs.__init__(self, ticks=ticks)
        gym.Wrapper.__init__(self, env)
        self.ticks = ticks
        self._codec = codec_of(env.action_space)

    def step(self, action: Any) -> Step:
        action = as_action(self._codec, action)
        total = 0.0
        for _ in range(self.ticks):
            obs, reward, terminated, truncated, info = self.env.step(action)
            total += float(reward)
            if terminated or truncated:
                break
            action = held(action)
        return obs, total, terminated, truncated, info
