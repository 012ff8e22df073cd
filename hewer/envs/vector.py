"""Many worlds stepped as one batch, on several threads."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from hewer.core.action import DISCRETE, MAX_REPEAT
from hewer.core.action_space_note import note_env
from hewer.core.codecs import codec_named
from hewer.core.errors import HewerError, choose, whole
from hewer.core.observation import frame_size
from hewer.core.views import read_obs
from hewer.envs.backends.base import SIM, backend_name
from hewer.envs.batch_info import BatchInfo
from hewer.envs.env import MAX_SEED, RENDER_SIZE, check_render_mode, frames_a_second
from hewer.envs.episode import Episode, limits_info
from hewer.envs.step_limit import NO_LIMIT, limited_task
from hewer.envs.tasks import Task, TaskSpec
from hewer.envs.tasks.base import NEVER
from hewer.envs.threads import Job, Threads
from hewer.envs.world_pool import read_pool, world_seed
from hewer.runtime.device import cpu_count
from hewer.world.gpu import device_name
from hewer.world.render import frame
from hewer.world.render.look import read_looks
from hewer.world.sensors.sensor import Batch, Sensor
from hewer.world.state import NEWS, STRAYING
from hewer.world.worlds import Worlds

_SMALLEST_SHARE = {"state": 16, "pixels": 2, "visible": 2, "both": 2}
"""With fewer worlds, handing them to another thread costs about what it saves."""


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    modes = {member.name.lower(): member for member in AutoresetMode}
    if mode in [member.value for member in AutoresetMode] or isinstance(mode, AutoresetMode):
        return AutoresetMode(mode)
    return modes[choose("autoreset mode", mode, modes)]


def _held(rows: np.ndarray) -> np.ndarray:
    """`hewer.core.action.held`, for rows like `Action`."""
    discrete = (rows[:, 3] == DISCRETE) & (rows[:, 0] == 0)
    later = rows.copy()
    later[~discrete, 3:] = 0
    later[discrete, 5] = 1
    return later


def _sensor_for(device: str) -> type[Sensor]:
    if device == "cpu":
        return Sensor
    from hewer.world.gpu.sensor import GpuSensor

    return GpuSensor


class HewerVectorEnv(gym.vector.VectorEnv):
    """`num_envs` worlds of one task. It takes `HewerEnv`'s arguments, and gives what a `SyncVectorEnv` would.

    Args:
        num_envs: How many worlds.
        task: As for `HewerEnv`.
        look: As for `HewerEnv`, or a list of looks that the worlds take in turn.
        threads: How many threads step them. By default, as many cores as the batch can keep busy.
        device: With `"cuda"` the frames are drawn on a GPU, and `pov` is a torch tensor there.
        autoreset_mode: One of Gymnasium's three, or its name.

    Raises:
        HewerError: If a name is unknown, or a value will not do.
    """

    def __init__(
        self,
        num_envs: int = 1,
        task: TaskSpec = "Sandbox",
        *,
        threads: int | None = None,
        device: Any = "cpu",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        obs: str = "pixels",
        actions: str = "flat",
        repeat: int = 1,
        worlds: Any = None,
        size: Any = (64, 64),
        look: Any = None,
        backend: Any = SIM,
        start: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        render_size: Any = RENDER_SIZE,
        **settings: Any,
    ) -> None:
        self._threads = Threads(1, 1, 1)  # for `close`, which is called even if a setting is refused
        if (name := backend_name(backend)) != SIM:
            raise HewerError(f"the {name} backend has no native batch; give make_vec vectorization_mode='async'")
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.repeat = whole("repeat", repeat, 1, MAX_REPEAT)
        self.metadata = {
            "render_modes": ["rgb_array"],
            "render_fps": frames_a_second(self.repeat),
            "autoreset_mode": self.autoreset_mode,
        }
        self.mode, self._view = read_obs(obs)
        self.size = frame_size(size)
        self._seed_pool = read_pool(worlds)
        self._start = start
        self.render_mode = check_render_mode(render_mode)
        self.render_size = frame_size(render_size)
        self.codec = codec_named(actions)
        template = limited_task(task, settings, max_episode_steps, self.repeat)
        if template.players > 1:
            raise HewerError("a native batch has one player a world; give make_vec vectorization_mode='sync'")
        self.worlds = Worlds(num_envs)
        self.num_envs = count = self.worlds.count
        looks = read_looks(look, count)
        self.episodes = [Episode(self.worlds, i, template, start, look=looks[i]) for i in range(count)]
        self.device = device_name(device)
        self._sensor = _sensor_for(self.device)(self.worlds, self.mode, self.size)
        self.single_observation_space = self._view.space(self.size) if self._view else self._sensor.space
        self.single_action_space = self.codec.space()
        note_env(self.single_action_space, obs=obs, actions=self.codec.name, repeat=self.repeat)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)

        # Where a GPU draws, a world costs the CPU about as little as one that is not drawn.
        smallest = _SMALLEST_SHARE["state" if self.device == "cuda" else self._sensor.mode]
        threads = min(cpu_count(), max(count // smallest, 1)) if threads is None else threads
        self.threads = min(whole("threads", threads, 1, 1024), count)
        self._threads = Threads(count, self.threads, smallest)
        if self.threads > 1:
            self._load_kernels()

        self._randoms = [seeding.np_random()[0] for _ in range(count)]
        self._ended = np.zeros((2, count), np.bool_)
        self._over: set[int] = set()
        """The worlds that `_ended` marks."""
        self._most_ticks = NEVER
        if max_episode_steps is not None and max_episode_steps != NO_LIMIT:
            self._most_ticks = max_episode_steps * self.repeat
        self._cutoffs = [NEVER] * count
        """The tick at which Gymnasium's TimeLimit would truncate each episode."""
        self._limits = self.worlds.data["limits"]
        self._targets = np.full((count, 3), np.nan)
        self._any_target = False
        self._task_infos = BatchInfo(count)
        self._started = False

    def _load_kernels(self) -> None:
        """Before any thread can race another to compile them."""
        self.worlds.reset(0, 0)
        self.codec.decode(self.action_space.sample(), self.worlds.actions)
        self.worlds.step(0, 1)
        self._final_observation(0)

    def reset(  # type: ignore[override]
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """World i takes `seed + i`, or `seed[i]`. With `options["reset_mask"]`, only those worlds are reset."""
        seeds = self._seeds(seed)
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs)), np.bool_)
        if mask.shape != (self.num_envs,) or not (self._started or mask.all()):
            raise HewerError(f"reset_mask is {self.num_envs} booleans, and all true at the first reset")

        def job(first: int, last: int) -> None:
            for i in range(first, last):
                if mask[i]:
                    self.reset_world(i, seeds[i], options)

        obs = self._observe_after(job)
        self._started = True
        infos: dict[str, Any] = {}
        for i in np.flatnonzero(mask).tolist():
            self._add_info(infos, self.episodes[i].info() | self.episodes[i].reset_info(), i)
        return obs, infos

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if np.ndim(seed) == 0:
            first = whole("the seed", seed, 0, MAX_SEED)
            return [first + i for i in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise HewerError(f"there are {self.num_envs} worlds and {len(seed)} seeds")
        return [None if one is None else whole("a seed", one, 0, MAX_SEED) for one in seed]

    def reset_world(
        self, i: int, seed: int | None = None, options: Mapping[str, Any] | None = None, task: Task | None = None
    ) -> None:
        """Start an episode in one world, and observe nothing. With `task`, that world plays it from now on."""
        if seed is not None:
            self._randoms[i] = seeding.np_random(seed)[0]
        if task is not None:
            self.episodes[i] = Episode(self.worlds, i, task, self._start, look=self.episodes[i].look_setting)
        episode = self.episodes[i]
        episode.reset(world_seed(seed, self._randoms[i], self._seed_pool), options)
        self._sensor.set_look(i, episode.look)
        self._cutoffs[i] = episode.truth.tick + self._most_ticks
        self._targets[i] = episode.mission.target or np.nan
        if episode.mission.target:
            self._any_target = True
        self._take_verdict(i)

    def _take_verdict(self, i: int) -> None:
        episode = self.episodes[i]
        self.worlds.alarms[i] = 0 if episode.task.watching else min(episode.due, self._cutoffs[i])
        terminated, truncated = episode.ending
        truncated = truncated or episode.truth.tick >= self._cutoffs[i]
        if terminated or truncated or i in self._over:
            self._ended[:, i] = terminated, truncated
            self._over.discard(i)
        if terminated or truncated:
            self._over.add(i)
        self._task_infos.set(i, episode.task.info())

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Play `repeat` ticks in every world, and reset those that have ended as `autoreset_mode` says."""
        if not self._started:
            raise gym.error.ResetNeeded("call reset() first")
        mode = self.autoreset_mode
        self.codec.decode(actions, self.worlds.actions)
        rewards = np.zeros(self.num_envs)
        stale = sorted(self._over) if mode is AutoresetMode.NEXT_STEP else []
        for i in stale:
            self.worlds.live[i] = 0
        # New chunks take as long as forty worlds' ticks, and a reset as long as three hundred.
        slow = stale + (self.worlds.reports & STRAYING).nonzero()[0].tolist() if self.threads > 1 else stale
        extras: dict[int, dict[str, Any]] = {}
        endings: dict[int, np.ndarray] = {}

        def job(first: int, last: int) -> None:
            self._play(first, last, rewards)
            for i in sorted(self._over) if mode is AutoresetMode.SAME_STEP else ():
                if first <= i < last:
                    endings[i] = self._ended[:, i].copy()
                    final = {"final_obs": self._final_observation(i), "final_info": self.episodes[i].info()}
                    self.reset_world(i)
                    extras[i] = final | self.episodes[i].reset_info()
            for i in stale:
                if first <= i < last:
                    self.reset_world(i)
                    extras[i] = self.episodes[i].reset_info()

        obs = self._observe_after(job, slow)
        infos = self._infos(extras)
        ended = self._ended.copy()
        for i, ending in endings.items():
            ended[:, i] = ending
        return obs, rewards, ended[0], ended[1], infos

    def advance(self, first: int = 0, last: int | None = None) -> np.ndarray:
        """Play a step of a range of worlds with the rows in `worlds.actions`, and return its rewards.

        It is judged as in `step`, but nothing is observed or reset. `episodes[i].ending` says which have ended.
        """
        last = self.num_envs if last is None else last
        rewards = np.zeros(self.num_envs)
        self._play(first, last, rewards)
        return rewards[first:last]

    def _play(self, first: int, last: int, rewards: np.ndarray) -> None:
        """Play a step of a range of worlds, adding to `rewards`."""
        worlds = self.worlds
        later = _held(worlds.actions[first:last]) if self.repeat > 1 else None
        resting = []
        for tick in range(self.repeat):
            if tick:
                worlds.actions[first:last] = later
            if not worlds.step(first, last) & NEWS:
                continue
            for n in (worlds.reports[first:last] & NEWS).nonzero()[0].tolist():
                i = first + n
                episode = self.episodes[i]
                ended_before = episode.stop_reason
                rewards[i] += episode.judge()
                if episode.stop_reason != ended_before:
                    resting.append(i)
                    worlds.live[i] = 0
                    self._cutoffs[i] -= self.repeat - 1 - tick  # TimeLimit counts a short step as a whole one
                self._take_verdict(i)
        if resting:
            worlds.live[resting] = 1

    def observe(self, sensor: Sensor | None = None) -> Any:
        """The present tick of every world, as the batch observes it or through another sensor."""
        if sensor is not None:
            for i, episode in enumerate(self.episodes):
                sensor.set_look(i, episode.look)
        return self._observe_after(lambda first, last: None, sensor=sensor)

    def _observe_after(self, job: Job, slow: Sequence[int] = (), sensor: Sensor | None = None) -> Any:
        """Do a job on each share of the worlds, and observe that share while it is still in the core's cache."""
        view = self._view if sensor is None else None
        used = sensor or self._sensor
        batch = used.allocate()
        viewed: dict[int, np.ndarray] = {}

        def job_and_observe(first: int, last: int) -> None:
            job(first, last)
            used.fill(batch, first, last)
            if self._any_target:
                self._point_compasses(batch, slice(first, last))
            if view and self.device == "cpu":
                viewed[first] = view.of_batch({key: part[first:last] for key, part in batch.items()})

        self._threads.share_out(job_and_observe, slow)
        used.finish(batch)
        if view is None:
            return dict(batch)
        if not viewed:
            return view.of_batch(batch)
        return viewed[0] if len(viewed) == 1 else np.concatenate([viewed[first] for first in sorted(viewed)])

    def _point_compasses(self, batch: Batch, share: slice) -> None:
        targets = self._targets[share]
        np.subtract(targets, batch["pos"][share], out=batch["compass"][share], where=~np.isnan(targets))

    def _final_observation(self, i: int) -> Any:
        obs = self.episodes[i].observe(self._sensor)
        return self._view.of(obs) if self._view else obs

    def _infos(self, extras: dict[int, dict[str, Any]]) -> dict[str, Any]:
        infos = self._task_infos.arrays()
        for i, extra in extras.items():
            self._add_info(infos, extra, i)
        for i in self._over:
            if reason := self.episodes[i].stop_reason:
                self._add_info(infos, {"stop_reason": reason}, i)
        for i in self._limits.nonzero()[0].tolist():
            self._add_info(infos, limits_info(self.episodes[i].truth), i)
        return infos

    def wait_for_frames(self) -> None:
        """For timing: a GPU may still be drawing when `step` returns."""
        self._sensor.wait()

    def render(self) -> Any:
        """Each world's view at `render_size`, or None if there is no `render_mode`."""
        if self.render_mode is None:
            return None
        if not self._started:
            raise gym.error.ResetNeeded("call reset() first")
        return tuple(frame(self.worlds, i, 0, self.render_size, self.episodes[i].look) for i in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self._threads.close()
