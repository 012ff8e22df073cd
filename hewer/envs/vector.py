"""Many worlds stepped as one batch, on several threads."""

from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from hewer.core.codecs import codec_named
from hewer.core.errors import HewerError, choose, whole
from hewer.core.observation import MODES, frame_size
from hewer.envs.backends.base import SIM, backend_name
from hewer.envs.batch_info import BatchInfo
from hewer.envs.env import MAX_SEED, RENDER_SIZE, Obs, check_render_mode
from hewer.envs.episode import Episode, draw_seed, limits_info
from hewer.envs.step_limit import NO_LIMIT, limited_task
from hewer.envs.tasks import TaskSpec
from hewer.envs.tasks.base import NEVER
from hewer.runtime.device import cpu_count
from hewer.world.gpu import device_name
from hewer.world.render import frame
from hewer.world.sensors.sensor import Batch, Sensor
from hewer.world.state import NEWS
from hewer.world.worlds import Worlds

_SMALLEST_SHARE = {"state": 16, "pixels": 2, "visible": 2, "both": 2}
"""With fewer worlds, handing them to another thread costs about what it saves."""


def _shares(count: int, threads: int, smallest: int) -> Iterator[tuple[int, int]]:
    """Ranges of worlds for threads to take in turn. They shrink, so that the threads finish together."""
    first = 0
    smallest = min(smallest, count // threads)
    while first < count:
        last = min(first + max((count - first) // (2 * threads), smallest), count)
        yield first, last
        first = last


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    modes = {member.name.lower(): member for member in AutoresetMode}
    if mode in [member.value for member in AutoresetMode] or isinstance(mode, AutoresetMode):
        return AutoresetMode(mode)
    return modes[choose("autoreset mode", mode, modes)]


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
        size: Any = (64, 64),
        backend: Any = SIM,
        start: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        render_size: Any = RENDER_SIZE,
        **settings: Any,
    ) -> None:
        self._pool: ThreadPoolExecutor | None = None
        if (name := backend_name(backend)) != SIM:
            raise HewerError(f"the {name} backend has no native batch; give make_vec vectorization_mode='async'")
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": 20, "autoreset_mode": self.autoreset_mode}
        self.render_mode = check_render_mode(render_mode)
        self.render_size = frame_size(render_size)
        self.codec = codec_named(actions)
        template = limited_task(task, settings, max_episode_steps)
        self.worlds = Worlds(num_envs)
        self.num_envs = count = self.worlds.count
        self.episodes = [Episode(self.worlds, i, template, start) for i in range(count)]
        self.device = device_name(device)
        self._sensor = _sensor_for(self.device)(self.worlds, choose("observation mode", obs, MODES), frame_size(size))
        self.single_observation_space = self._sensor.space
        self.single_action_space = self.codec.space()
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)

        # Where a GPU draws, a world costs the CPU about as little as one that is not drawn.
        smallest = _SMALLEST_SHARE["state" if self.device == "cuda" else self._sensor.mode]
        threads = min(cpu_count(), max(count // smallest, 1)) if threads is None else threads
        self.threads = min(whole("threads", threads, 1, 1024), count)
        self._shares = list(_shares(count, self.threads, smallest))
        if self.threads > 1:
            self._load_kernels()
            self._pool = ThreadPoolExecutor(self.threads - 1, "hewer")

        self._randoms = [seeding.np_random()[0] for _ in range(count)]
        self._ended = np.zeros((2, count), np.bool_)
        self._most_steps = NEVER if max_episode_steps is None or max_episode_steps == NO_LIMIT else max_episode_steps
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
        self.worlds.step(0, 0)
        self._sensor.observe(0)

    def _share_out(self, job: Callable[[int, int], None], slow: Sequence[int] = ()) -> None:
        """The shares that hold a `slow` world go first."""
        if self._pool is None:
            job(0, self.num_envs)
            return
        early = {self._shares[bisect(self._shares, (i, self.num_envs)) - 1] for i in slow}
        shares = iter(sorted(self._shares, key=lambda share: share not in early) if early else self._shares)

        def work() -> None:
            for share in shares:
                job(*share)

        others = [self._pool.submit(work) for _ in range(self.threads - 1)]
        try:
            work()
        except BaseException:
            wait(others)
            raise
        for other in others:
            other.result()

    def reset(  # type: ignore[override]
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Obs, dict[str, Any]]:
        """World i takes `seed + i`, or `seed[i]`. With `options["reset_mask"]`, only those worlds are reset."""
        seeds = self._seeds(seed)
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs)), np.bool_)
        if mask.shape != (self.num_envs,) or not (self._started or mask.all()):
            raise HewerError(f"reset_mask is {self.num_envs} booleans, and all true at the first reset")
        obs = self._sensor.allocate()

        def job(first: int, last: int) -> None:
            for i in range(first, last):
                if mask[i]:
                    self._reset_world(i, seeds[i], options)
            self._sensor.fill(obs, first, last)

        self._share_out(job)
        self._started = True
        infos: dict[str, Any] = {}
        for i in np.flatnonzero(mask).tolist():
            self._add_info(infos, {**self.episodes[i].info(), "mission": self.episodes[i].mission}, i)
        return self._finished(obs), infos

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if np.ndim(seed) == 0:
            first = whole("the seed", seed, 0, MAX_SEED)
            return [first + i for i in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise HewerError(f"there are {self.num_envs} worlds and {len(seed)} seeds")
        return [None if one is None else whole("a seed", one, 0, MAX_SEED) for one in seed]

    def _reset_world(self, i: int, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        if seed is not None:
            self._randoms[i] = seeding.np_random(seed)[0]
        episode = self.episodes[i]
        episode.reset(draw_seed(self._randoms[i]) if seed is None else seed, options)
        self._cutoffs[i] = episode.truth.tick + self._most_steps
        self._targets[i] = episode.mission.target or np.nan
        if episode.mission.target:
            self._any_target = True
        self._take_verdict(i)

    def _take_verdict(self, i: int) -> None:
        episode = self.episodes[i]
        self.worlds.alarms[i] = 0 if episode.task.watching else min(episode.due, self._cutoffs[i])
        terminated, truncated = episode.ending
        self._ended[:, i] = terminated, truncated or episode.truth.tick >= self._cutoffs[i]
        self._task_infos.set(i, episode.task.info())

    def step(self, actions: Any) -> tuple[Obs, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Play one tick in every world, and reset those that have ended as `autoreset_mode` says."""
        if not self._started:
            raise gym.error.ResetNeeded("call reset() first")
        worlds = self.worlds
        mode = self.autoreset_mode
        self.codec.decode(actions, worlds.actions)
        obs = self._sensor.allocate()
        rewards = np.zeros(self.num_envs)
        stale = np.flatnonzero(self._ended.any(0)).tolist() if mode is AutoresetMode.NEXT_STEP else []
        extras: dict[int, dict[str, Any]] = {}
        endings: dict[int, np.ndarray] = {}

        def job(first: int, last: int) -> None:
            news = worlds.step(first, last) & NEWS
            for n in (worlds.reports[first:last] & NEWS).nonzero()[0].tolist() if news else ():
                i = first + n
                episode = self.episodes[i]
                rewards[i] = episode.judge()
                self._take_verdict(i)
                if mode is AutoresetMode.SAME_STEP and self._ended[:, i].any():
                    endings[i] = self._ended[:, i].copy()
                    final = {"final_obs": episode.observe(self._sensor), "final_info": episode.info()}
                    self._reset_world(i)
                    extras[i] = {**final, "mission": episode.mission}
            for i in stale:
                if first <= i < last:
                    self._reset_world(i)
                    extras[i] = {"mission": self.episodes[i].mission}
                    rewards[i] = 0  # an episode that was cut short is still judged on this tick
            self._sensor.fill(obs, first, last)

        self._share_out(job, stale)
        infos = self._infos(extras)
        ended = self._ended.copy()
        for i, ending in endings.items():
            ended[:, i] = ending
        return self._finished(obs), rewards, ended[0], ended[1], infos

    def _infos(self, extras: dict[int, dict[str, Any]]) -> dict[str, Any]:
        infos = self._task_infos.arrays()
        for i, extra in extras.items():
            self._add_info(infos, extra, i)
        if self._ended.any():
            for i in np.flatnonzero(self._ended.any(0)).tolist():
                if reason := self.episodes[i].stop_reason:
                    self._add_info(infos, {"stop_reason": reason}, i)
        for i in self._limits.nonzero()[0].tolist():
            self._add_info(infos, limits_info(self.episodes[i].truth), i)
        return infos

    def wait_for_frames(self) -> None:
        """For timing: a GPU may still be drawing when `step` returns."""
        self._sensor.wait()

    def _finished(self, obs: Batch) -> Obs:
        self._sensor.finish(obs)
        if self._any_target:
            np.subtract(self._targets, obs["pos"], out=obs["compass"], where=~np.isnan(self._targets))
        return dict(obs)

    def render(self) -> Any:
        """Each world's view at `render_size`, or None if there is no `render_mode`."""
        if self.render_mode is None:
            return None
        if not self._started:
            raise gym.error.ResetNeeded("call reset() first")
        return tuple(frame(self.worlds, i, 0, self.render_size) for i in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None
