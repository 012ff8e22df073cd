"""What every backend must do. The tests hold all three to it, and `hewer doctor --backend` a user's own game."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np

from hewer.core.action import FORWARD, JUMP, NOOP, Action
from hewer.core.blocks import FLUID, SOLID
from hewer.core.errors import HewerError, where_and_why
from hewer.core.mission import Mission
from hewer.core.percept import Percept
from hewer.envs.backends.base import SIM, backend_name, make_game
from hewer.envs.env import base_of

_TICKS = 160


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise HewerError(otherwise)


class _Checks:
    def __init__(self, env: gym.Env) -> None:
        self.env = env
        self.base = base_of(env)

    def _take(self, obs: Any) -> None:
        _expect(obs in self.env.observation_space, "an observation is outside its space")
        self.now = Percept(obs)

    def _play(self, action: Action, ticks: int = 1) -> None:
        for _ in range(ticks):
            obs, reward, self.terminated, self.truncated, self.info = self.env.step(self.base.codec.encode(action))
            kinds = tuple(map(type, (reward, self.terminated, self.truncated, self.info["success"])))
            _expect(kinds == (float, bool, bool, bool), f"a step gave {kinds}")
            _expect(self.info.get("stop_reason") in (None, "time_limit"), str(self.info.get("stop_reason")))
            self._take(obs)

    def reset(self) -> str:
        obs, info = self.env.reset(seed=1_000_000)
        self._take(obs)
        _expect(isinstance(info["mission"], Mission) and not info["success"], "the reset gave no mission")
        _expect(info["mission"].home == self.now.pos == self.base.truth.pos, "home is not where the player is")
        if info.get("setup") == "as found on the server":
            return "the start is as found, since the bot is no operator"
        _expect(
            self.now.inventory == {"iron_axe": 1} and self.now.held == "iron_axe",
            f"it holds {self.now.inventory}; give it what `start` lists",
        )
        return "it holds Treechop's axe"

    def picture(self) -> str:
        self._play(NOOP, 10)
        if "pov" not in self.now.obs:
            return "not served"
        _expect(np.ptp(self.now.obs["pov"]), "the frame is blank")
        return "{1}x{0}".format(*self.now.obs["pov"].shape)

    def blocks(self) -> str:
        if "blocks" not in self.now.obs:
            return "not served"
        x, y, z = self.now.cell
        under = [self.now.block(x + dx, y - 1, z + dz) for dx in (-1, 0, 1) for dz in (-1, 0, 1)]
        _expect((SOLID | FLUID)[under].any(), "there is no ground under the player")
        _expect(not SOLID[self.now.block(x, y + 1, z)], "the player's head is inside a block")
        return "ground below, and air at the head"

    def camera(self) -> str:
        before = self.now
        self._play(Action(0, 10, 10), 3)
        self._play(NOOP, 2)
        turned = (self.now.yaw - before.yaw + 180) % 360 - 180
        tilted = self.now.pitch - before.pitch
        _expect(abs(turned - 30) < 1 and abs(tilted - 30) < 1, f"30 right and down gave {turned:.1f} and {tilted:.1f}")
        if "pov" in self.now.obs:
            _expect((self.now.obs["pov"] != before.obs["pov"]).any(), "the frame did not change")
        return "positive is right and down"

    def walking(self) -> str:
        for _ in range(4):
            before = self.now
            self._play(Action(FORWARD | JUMP), 12)
            angle = math.radians(before.yaw)
            dx = self.now.x - before.x
            dz = self.now.z - before.z
            if (ahead := dz * math.cos(angle) - dx * math.sin(angle)) > max(0.9 * math.hypot(dx, dz), 1):
                return f"{ahead:.1f} blocks, the way that it faces"
            self._play(Action(0, 0, 10), 9)
        raise HewerError("forward did not move the player the way that it faces, in any of four directions")

    def time_limit(self) -> str:
        for _ in range(_TICKS):
            if not self.truncated:
                self._play(NOOP)
        _expect(self.truncated and not self.terminated, "the time limit did not truncate the episode")
        _expect(self.base.truth.tick >= _TICKS, f"the episode ended after {self.base.truth.tick} ticks")
        return "it truncates"

    def second_episode(self) -> str:
        self.reset()
        self._play(NOOP)
        _expect(not self.truncated and self.base.truth.tick < _TICKS / 2, "the clock did not start again")
        return "it starts afresh"


def conformance(backend: Any, obs: str = "both", actions: str = "flat") -> Iterator[tuple[str, str]]:
    """Play a short Treechop episode, and check the start, picture, blocks, camera, walking, time limit and reset.

    Args:
        backend: What `gym.make` takes as `backend`.
        obs: The observation mode.
        actions: The format of the actions.

    Yields:
        Each check's name and what it found.

    Raises:
        HewerError: At the first check that fails, with its name.
    """
    with gym.make("hewer/Treechop-v0", backend=backend, obs=obs, actions=actions, max_ticks=_TICKS) as env:
        suite = _Checks(env)
        checks: tuple[Callable[[], str], ...] = (suite.reset, suite.picture, suite.blocks, suite.camera, suite.walking)
        for check in (*checks, suite.time_limit, suite.second_episode):
            name = check.__name__.replace("_", " ")
            try:
                yield name, check()
            except HewerError as error:
                raise HewerError(f"{name}: {error}") from None


def _richest_mode(spec: Any) -> str:
    if backend_name(spec) == SIM:
        return "both"
    with closing(make_game(spec)) as backend:
        for mode in ("both", "pixels", "state", "visible"):
            if mode in backend.modes:
                return mode
    raise HewerError("it serves no observations; list some of pixels, visible, state and both in its `modes`")


def check_backend(spec: Any) -> None:
    """Run the checks of `conformance`. This launches or joins the game, so that must be ready.

    Args:
        spec: A class, a name, `module:Class`, or a mapping of `kind` and settings.

    Raises:
        AssertionError: With one line that says what is wrong.
    """
    try:
        for _ in conformance(spec, _richest_mode(spec)):
            pass
    except HewerError as error:
        raise AssertionError(str(error)) from error
    except NotImplementedError as error:
        raise AssertionError(
            "a backend must define begin(self, seed, task, start) and advance(self, action)"
        ) from error
    except Exception as error:
        raise AssertionError(f"the backend raised {where_and_why(error)}") from error
