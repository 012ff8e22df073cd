"""The Gymnasium env behind every `hewer/...` id."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from hewer.core.action import Action, checked
from hewer.core.codecs import codec_named
from hewer.core.errors import HewerError, choose, whole
from hewer.core.observation import MODES, frame_size
from hewer.envs.backends.base import backend_name
from hewer.envs.episode import Episode, draw_seed
from hewer.envs.step_limit import given_to_make, limited_task
from hewer.world.render import frame
from hewer.world.sensors.sensor import Sensor
from hewer.world.state import NEWS
from hewer.world.truth import Truth
from hewer.world.worlds import Worlds

Obs = dict[str, np.ndarray]
RENDER_SIZE = (360, 640)
SIMULATOR = "Hewer's simulator, not the real game"
MAX_SEED = 2**128


def check_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise HewerError(f"render_mode is 'rgb_array' or None, not {render_mode!r:.60}")
    return render_mode


class HewerEnv(gym.Env[Obs, Any]):
    """One player in one simulated world. A step is a game tick, a twentieth of a second.

    ## Action Space
    `actions="flat"`, `"vpt"` or `"minerl"`. `step` also takes a `hewer.core.action.Action`, in any format.

    ## Observation Space
    `obs="pixels"`, `"visible"`, `"state"` or `"both"`, with images of `size=(height, width)`.

    ## Starting State
    Safe ground in a world made from the seed. The options of `reset` change that; `start=` sets their defaults.

    ## Rewards
    See the task's class in `hewer.envs.tasks`.

    ## Episode End
    Death, success or the `declare` command terminates, and the time limit truncates. Later steps move the world but not
    the verdict.

    ## Information
    `success` and the task's own keys on every step, `mission` at a reset, and `stop_reason` at the end.
    `limits_met` appears once the world has had no room for something.

    ## Arguments
    Those named above, `backend` (`sim`, `minerl` or `mineflayer`), and the task's settings: `max_ticks`,
    `mobs`, `time` and its own numbers.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    backend, about, live = "sim", SIMULATOR, False
    """Its backend's name, what results say they were measured on, and whether the world runs on by itself."""

    def __new__(cls, *_: Any, backend: Any = "sim", **__: Any) -> "HewerEnv":
        if backend_name(backend) == "sim":
            return super().__new__(cls)
        from hewer.envs.backends.env import GameEnv

        return super().__new__(GameEnv)

    def __init__(
        self,
        task: str = "Sandbox",
        *,
        obs: str = "pixels",
        actions: str = "flat",
        size: Any = (64, 64),
        backend: Any = "sim",
        start: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        render_size: Any = RENDER_SIZE,
        **settings: Any,
    ) -> None:
        self.render_mode, self.render_size = check_render_mode(render_mode), frame_size(render_size)
        self.mode, self.size = choose("observation mode", obs, MODES), frame_size(size)
        self.codec = codec_named(actions)
        self.worlds = self._make_worlds(backend)
        self.episode = Episode(self.worlds, 0, limited_task(task, settings, given_to_make(self)), start)
        self._sensor = Sensor(self.worlds, self.mode, self.size)
        self.observation_space: gym.Space[Any] = self._sensor.space
        self.action_space = self.codec.space()
        self._ticks, self._limits = self.worlds.data["tick"], self.worlds.data["limits"]

    def _make_worlds(self, backend: Any) -> Worlds:
        if isinstance(backend, Mapping) and len(backend) > 1:
            raise HewerError("the sim backend takes no settings")
        return Worlds()

    def _begin(self, seed: int, options: Mapping[str, Any] | None) -> None:
        self.episode.reset(seed, options)

    def _info(self) -> dict[str, Any]:
        return self.episode.info()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Obs, dict[str, Any]]:
        seed = None if seed is None else whole("the seed", seed, 0, MAX_SEED)
        super().reset(seed=seed)
        self._begin(draw_seed(self.np_random) if seed is None else seed, options)
        return self.observe(), {**self._info(), "mission": self.episode.mission}

    def step(self, action: Any) -> tuple[Obs, float, bool, bool, dict[str, Any]]:
        episode = self._started()
        if type(action) is Action:
            self.worlds.actions[0] = checked(action)
        else:
            self.codec.decode(action, self.worlds.actions)
        reward = 0.0
        if self.worlds.step() & NEWS or episode.task.watching or self._ticks.item() >= episode.deadline:
            reward = episode.judge()
        if episode.stop_reason or self._limits.item():
            return episode.observe(self._sensor), reward, *episode.ending, episode.info()
        return episode.observe(self._sensor), reward, False, False, episode.task.info()

    def observe(self, sensor: Sensor | None = None) -> Obs:
        """The present tick, through the env's own sensor or another."""
        return self.episode.observe(sensor or self._sensor)

    def render(self) -> Any:
        return self.frame(self.render_size) if self.render_mode else None

    def frame(self, size: Any) -> np.ndarray:
        """The player's view at any size, whatever the observation mode."""
        self._started()
        return frame(self.worlds, 0, 0, frame_size(size))

    @property
    def truth(self) -> Truth:
        """The world as it really is, for judges and tests."""
        return self.episode.truth

    def snapshot(self) -> bytes:
        return self._started().snapshot()

    def restore(self, snapshot: bytes) -> None:
        self.episode.restore(snapshot)

    def respawn(self) -> None:
        """After a death in the simulator, go on with the same world and task: at home, and with nothing."""
        episode = self._started()
        if self.backend != "sim" or self.truth.health > 0:
            raise HewerError("only a player who has died in the simulator can respawn")
        self.worlds.respawn(0, 0, episode.mission.home)
        episode.stop_reason = None

    def _started(self) -> Episode:
        if self.episode.seed is None:
            raise gym.error.ResetNeeded("call reset() or restore() first")
        return self.episode


def base_of(env: gym.Env) -> HewerEnv:
    """The `HewerEnv` under any wrappers."""
    if not isinstance(env.unwrapped, HewerEnv):
        raise HewerError(f"this needs one of Hewer's single envs, not {env.unwrapped!s:.60}")
    return env.unwrapped
