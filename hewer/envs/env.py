"""The Gymnasium env of one player in the simulator."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from hewer.core.action import MAX_REPEAT, Action, checked, held
from hewer.core.action_space_note import note_env
from hewer.core.codecs import codec_named
from hewer.core.errors import HewerError, whole
from hewer.core.observation import frame_size
from hewer.core.views import read_obs
from hewer.envs.episode import Episode
from hewer.envs.step_limit import limited_task
from hewer.envs.tasks import TaskSpec
from hewer.envs.world_pool import read_pool, world_seed
from hewer.world.render import frame
from hewer.world.render.look import read_looks
from hewer.world.sensors.sensor import Sensor
from hewer.world.state import NEWS
from hewer.world.truth import Truth
from hewer.world.worlds import Worlds

Obs = dict[str, np.ndarray]
RENDER_SIZE = (360, 640)
SIMULATOR = "Hewer's simulator, not the real game"
MAX_SEED = 2**128


def check_render_mode(render_mode: str | None) -> str | None:
    """Return `render_mode`, or raise `HewerError` if the envs do not have it."""
    if render_mode not in (None, "rgb_array"):
        raise HewerError(f"render_mode is 'rgb_array' or None, not {render_mode!r:.60}")
    return render_mode


def frames_a_second(repeat: int) -> int:
    """The rate at which a video with a frame for each step plays at about the game's speed."""
    return max(round(20 / repeat), 1)


class HewerEnv(gym.Env[Any, Any]):
    """One player in one simulated world. A step is `repeat` game ticks, each a twentieth of a second.

    ## Action Space
    `actions="flat"`, `"vpt"`, `"minerl"` or `"discrete"`. `step` also takes a `hewer.Action`, in any format.

    ## Observation Space
    `obs="pixels"`, `"visible"`, `"state"` or `"both"`, with images of `size=(height, width)`.
    `obs="image"` and `"compact"` are one array each, for stock learners.

    ## Starting State
    Safe ground in a world made from the seed. The options of `reset` change that; `start=` sets their defaults.

    ## Rewards
    See the task's class in `hewer.envs.tasks`.

    ## Episode End
    Death, success or the `declare` command terminates, and the time limit truncates. Later steps move the world but not
    the verdict.

    ## Information
    `success` and the task's own keys on every step, `mission` and `world_seed` at a reset, and `stop_reason` at the
    end. `limits_met` appears once the world has had no room for something.

    Args:
        task: A registered name, a YAML file or its mapping, a suite task such as `build/3`, or a subclass of `Task`.
        obs: The observation mode.
        actions: The action format.
        repeat: How many ticks a step lasts. Only the last is observed, and the rewards are added up.
        worlds: The pool that worlds are drawn from: a number of training worlds, `"A:B"`, or a list of seeds.
        size: The height and width of the observation's images.
        look: The textures, palette, light and fog of colour frames: a name, a pack's folder, or a mapping of settings.
        start: Default reset options.
        render_mode: `"rgb_array"` makes `render` give the player's view.
        render_size: The height and width of that view.
        max_episode_steps: Gymnasium's time limit, which replaces the task's own.
        **settings: The task's settings: `max_ticks`, `mobs`, `time` and its own.

    Raises:
        HewerError: If a name is unknown, or a value will not do.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    backend = "sim"
    """The name of its backend."""
    about = SIMULATOR
    """What results say that they were measured on."""
    live = False
    """Whether the world runs on by itself."""

    def __init__(
        self,
        task: TaskSpec = "Sandbox",
        *,
        obs: str = "pixels",
        actions: str = "flat",
        repeat: int = 1,
        worlds: Any = None,
        size: Any = (64, 64),
        look: Any = None,
        start: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        render_size: Any = RENDER_SIZE,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self.render_size = frame_size(render_size)
        self.mode, self._view = read_obs(obs)
        self.repeat = whole("repeat", repeat, 1, MAX_REPEAT)
        self.metadata = {**self.metadata, "render_fps": frames_a_second(self.repeat)}
        self._pool = read_pool(worlds)
        self.size = frame_size(size)
        self.codec = codec_named(actions)
        template = limited_task(task, settings, max_episode_steps, self.repeat)
        self.worlds = self._make_worlds(template.players)
        self.episode = Episode(self.worlds, 0, template, start, look=read_looks(look, 1)[0])
        self._sensor = Sensor(self.worlds, self.mode, self.size)
        self.observation_space: gym.Space[Any] = self._view.space(self.size) if self._view else self._sensor.space
        self.action_space = self.codec.space()
        note_env(self.action_space, obs=obs, actions=self.codec.name, repeat=self.repeat)
        self._keys = self.worlds.actions[:1]
        self._ticks = self.worlds.data["tick"]
        self._limits = self.worlds.data["limits"]
        self._earlier_keys: list[np.ndarray] = []

    def _make_worlds(self, players: int) -> Worlds:
        return Worlds(1, players)

    def _begin(self, seed: int, options: Mapping[str, Any] | None) -> None:
        self.episode.reset(seed, options)

    def _info(self) -> dict[str, Any]:
        return self.episode.info()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode.

        Args:
            seed: The world's seed. Without one, a seed from 1,000,000 up is drawn. With a pool of `worlds`, a seed
                that is not in it seeds the draws from it.
            options: Reset options, such as `inventory`, `scene` or `snapshot`.

        Returns:
            The first observation, and an `info` that holds the `mission` and the `world_seed`.
        """
        seed = None if seed is None else whole("the seed", seed, 0, MAX_SEED)
        super().reset(seed=seed)
        self._begin(world_seed(seed, self.np_random, self._pool), options)
        return self.observe(), self._info() | self.episode.reset_info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play `repeat` ticks, or until the episode ends. `action` is from the action space, or is an `Action`."""
        episode = self._started()
        if type(action) is Action:
            self.worlds.actions[0] = checked(action)
        else:
            self.codec.decode(action, self._keys)
        reward = self._tick() if self.repeat == 1 else self._hold()
        if episode.stop_reason or self._limits.item():
            return self.observe(), reward, *episode.ending, episode.info()
        return self.observe(), reward, False, False, episode.task.info()

    def _tick(self) -> float:
        """Play the keys in `worlds.actions` for one tick, and return the reward."""
        episode = self.episode
        # This is `judge_if_due`, written out because reading the tick through `truth` would slow every step.
        if self.worlds.step() & NEWS or episode.task.watching or self._ticks.item() >= episode.due:
            return episode.judge()
        return 0.0

    def _hold(self) -> float:
        keys = self.worlds.actions[0]
        later = held(Action(*keys.tolist()))
        ended_before = self.episode.stop_reason
        self._earlier_keys = []
        reward = self._tick()
        for _ in range(self.repeat - 1):
            if self.episode.stop_reason != ended_before:
                break
            self._earlier_keys.append(keys.copy())
            keys[:] = later
            reward += self._tick()
        return reward

    def played(self) -> np.ndarray:
        """The keys of the latest step: a row like `Action` for each of its ticks."""
        return np.array([*self._earlier_keys, self.worlds.actions[0]])

    def observe(self, sensor: Sensor | None = None) -> Any:
        """The present tick, as the env observes it or through another sensor."""
        obs = self._sense(sensor or self._sensor)
        return self._view.of(obs) if self._view and sensor is None else obs

    def _sense(self, sensor: Sensor) -> Obs:
        return self.episode.observe(sensor)

    def render(self) -> Any:
        """The player's view at `render_size`, or None if there is no `render_mode`."""
        return self.frame(self.render_size) if self.render_mode else None

    def frame(self, size: Any) -> np.ndarray:
        """The player's view at any size, whatever the observation mode."""
        self._started()
        return frame(self.worlds, 0, 0, frame_size(size), self.episode.look)

    @property
    def truth(self) -> Truth:
        """The world as it really is, for judges and tests."""
        return self.episode.truth

    def snapshot(self) -> bytes:
        """The world, the task's settings and its judge's memory, for `restore`."""
        return self._started().snapshot()

    def restore(self, snapshot: bytes) -> None:
        """Go back to a snapshot of this task. A Sandbox takes the world of any task's snapshot.

        Raises:
            HewerError: If the snapshot is damaged, or is of another task.
        """
        self.episode.restore(snapshot)

    def respawn(self) -> None:
        """After a death in the simulator, go on with the same world and task: at home, and with nothing."""
        episode = self._started()
        if self.backend != "sim" or self.truth.health > 0:
            raise HewerError("only a player who has died in the simulator can respawn")
        episode.respawn()

    def _started(self) -> Episode:
        if self.episode.seed is None:
            raise gym.error.ResetNeeded("call reset() or restore() first")
        return self.episode


def base_of(env: gym.Env) -> HewerEnv:
    """The `HewerEnv` under any wrappers."""
    if not isinstance(env.unwrapped, HewerEnv):
        raise HewerError(f"this needs one of Hewer's single envs, not {env.unwrapped!s:.60}")
    return env.unwrapped
