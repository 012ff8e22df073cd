"""A log of the episodes that a learner plays while it trains, with the ticks that it had spent by the end of each."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from hewer.core.errors import HewerError
from hewer.envs.env import base_of
from hewer.envs.episode import Episode
from hewer.envs.info_rows import rows_of
from hewer.envs.vector import HewerVectorEnv
from hewer.storage import jsonl
from hewer.storage.jsonl import Row

FILE = "training-episodes.jsonl"
UNFINISHED = "unfinished"
"""The `stop_reason` of an episode that was under way when its env was closed. It is not scored."""
ABANDONED = "reset"
"""The `stop_reason` of an episode that the learner cut short. It is scored as it stood."""
AnyEnv = TypeVar("AnyEnv", gym.Env, gym.vector.VectorEnv)


@dataclass
class _Tally:
    """What one world's present episode has come to so far."""

    seed: int = 0
    length: int = 0
    reward: float = 0.0
    altered: str = ""
    over: bool = False
    """Whether it has been logged. A single env may be stepped on after its end."""


def altered_settings(episode: Episode, options: Mapping[str, Any] | None = None) -> str:
    """The names of the task's settings and reset options that are not at their defaults."""
    task = episode.task
    usual = {part.name: part.default for part in task.__dataclass_fields__.values()}
    names = [name for name, value in task.settings().items() if value != usual[name]]
    own = {"time": task.time} | task.options()
    given = episode.default_options | dict(options or {})
    given.pop("reset_mask", None)
    names += [key for key, value in given.items() if value is not None and repr(value) != repr(own.get(key))]
    return ", ".join(dict.fromkeys(names))


class EpisodeLog:
    """Counts every tick that is played in the envs which it wraps, and notes how each episode ended.

    One log is one training run. Wrap all the envs that the learner learns from, and none that it is only tested in.
    Close them at the end, so that the file shows the ticks of the episodes that were still under way.

    Args:
        folder: Where to write `training-episodes.jsonl`, a row at a time. Without one, rows stay in memory.
        resume: Whether to go on from the rows that the folder has, and from the ticks of the last one.

    Raises:
        HewerError: If the folder has a log, and `resume` is false.
    """

    def __init__(self, folder: str | Path | None = None, resume: bool = False) -> None:
        self.file = None if folder is None else Path(folder).expanduser() / FILE
        self.rows: list[Row] = jsonl.read_rows(self.file) if self.file else []
        """A row for each episode: `seed`, `ticks`, `length`, `reward`, `success`, `stop_reason` and `achievements`."""
        if self.rows and not resume:
            raise HewerError(f"{self.file} is the log of another run; give a new folder, or resume=True to go on")
        if self.file:
            jsonl.write_rows(self.file, self.rows)  # which drops a line that a kill cut short
        self.ticks: int = self.rows[-1]["ticks"] if self.rows else 0
        """The ticks that have been played, in all worlds together."""
        self._worlds: list[tuple[Episode, _Tally]] = []

    def __reduce__(self) -> Any:
        raise HewerError("a log cannot count ticks in another process; wrap the native batch of gym.make_vec instead")

    def wrap(self, env: AnyEnv) -> AnyEnv:
        """A single env or a native batch, as it is but logged. Put it inside any wrapper that changes rewards.

        Raises:
            HewerError: If it is not one of Hewer's envs.
        """
        if not isinstance(env, gym.vector.VectorEnv):
            return _Logged(env, self)
        if not isinstance(env.unwrapped, HewerVectorEnv):
            raise HewerError("this is not Hewer's native batch; for a sync one, give make_vec wrappers=[log.wrap]")
        return _LoggedBatch(env, env.unwrapped, self)

    @property
    def reward(self) -> float:
        """All the reward so far, with that of the episodes under way."""
        return sum(row["reward"] for row in self.rows) + sum(one.reward for _, one in self._worlds if not one.over)

    def end_episodes(self, reason: str) -> None:
        """Note the episodes that are under way as having ended, for a reason that the env does not know of."""
        for world in range(len(self._worlds)):
            self._cut(world, reason)

    def state_dict(self) -> dict[str, Any]:
        """How far it has come, as JSON for a checkpoint."""
        return {"rows": len(self.rows), "ticks": self.ticks, "worlds": [asdict(tally) for _, tally in self._worlds]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go back to where `state_dict` found it, with the same envs wrapped. Later rows are dropped.

        Raises:
            HewerError: If the file has lost rows since.
        """
        if len(self.rows) < state["rows"]:
            raise HewerError(f"{self.file} is missing or cut short; restore it, or give another --out")
        del self.rows[state["rows"] :]
        if self.file:
            jsonl.write_rows(self.file, self.rows)
        self.ticks = state["ticks"]
        for (_, tally), stored in zip(self._worlds, state["worlds"], strict=False):
            vars(tally).update(stored)

    def _attach(self, episode: Episode) -> int:
        self._worlds.append((episode, _Tally()))
        return len(self._worlds) - 1

    def _before_reset(self, world: int, options: Mapping[str, Any] | None) -> None:
        if not _restores(options):
            self._cut(world, ABANDONED)

    def _after_reset(self, world: int, options: Mapping[str, Any] | None = None) -> None:
        episode, tally = self._worlds[world]
        if not _restores(options):
            vars(tally).update(asdict(_Tally(altered=altered_settings(episode, options))))
        elif tally.over or (episode.truth.tick and not tally.length):
            vars(tally).update(asdict(_Tally(altered="snapshot")))
        tally.seed = episode.seed or 0

    def _cut(self, world: int, reason: str) -> None:
        episode, tally = self._worlds[world]
        if tally.length:
            self._end(world, {**episode.info(), "stop_reason": reason})

    def _end(self, world: int, info: Mapping[str, Any]) -> None:
        tally = self._worlds[world][1]
        if tally.over:
            return
        tally.over = True
        row: Row = {"version": jsonl.VERSION, "seed": tally.seed, "ticks": self.ticks, "length": tally.length}
        row["reward"] = round(tally.reward, 6)
        row["success"] = bool(info["success"])
        row["stop_reason"] = info.get("stop_reason", "time_limit")
        if "achievements" in info:
            row["achievements"] = list(info["achievements"])
        if tally.altered:
            row["altered"] = tally.altered
        self.rows.append(row)
        if self.file:
            jsonl.append_rows(self.file, [row])


def _restores(options: Mapping[str, Any] | None) -> bool:
    """Going back to a snapshot, as a resumed run does, ends no episode."""
    return isinstance(options, Mapping) and options.get("snapshot") is not None


class _Logged(gym.Wrapper):
    def __init__(self, env: gym.Env, log: EpisodeLog) -> None:
        super().__init__(env)
        self._log = log
        self._truth = base_of(env).truth
        self._world = log._attach(base_of(env).episode)
        self._tally = log._worlds[self._world][1]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._log._before_reset(self._world, options)
        result = self.env.reset(seed=seed, options=options)
        self._log._after_reset(self._world, options)
        return result

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        before = self._truth.tick
        result = self.env.step(action)
        _, reward, terminated, truncated, info = result
        ticks = self._truth.tick - before
        self._log.ticks += ticks
        self._tally.length += ticks
        self._tally.reward += float(reward)
        if terminated or truncated:
            self._log._end(self._world, info)
        return result

    def close(self) -> None:
        self._log._cut(self._world, UNFINISHED)
        super().close()


class _LoggedBatch(gym.vector.VectorWrapper):
    """A step costs `repeat` ticks in each world that plays it, even in one whose episode ends sooner."""

    def __init__(self, envs: gym.vector.VectorEnv, batch: HewerVectorEnv, log: EpisodeLog) -> None:
        super().__init__(envs)
        self._log = log
        self._batch = batch
        self._worlds = [log._attach(episode) for episode in batch.episodes]
        self._tallies = [log._worlds[world][1] for world in self._worlds]

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        mask = np.ravel((options or {}).get("reset_mask", np.ones(self.num_envs))).tolist()
        chosen = [world for world, is_reset in zip(self._worlds, mask, strict=False) if is_reset]
        for world in chosen:
            self._log._before_reset(world, options)
        result = self.env.reset(seed=seed, options=options)
        for world in chosen:
            self._log._after_reset(world, options)
        return result

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        result = self.env.step(actions)
        _, rewards, terminated, truncated, infos = result
        log = self._log
        mode = self._batch.autoreset_mode
        repeat = self._batch.repeat
        for world, tally, reward in zip(self._worlds, self._tallies, rewards.tolist(), strict=True):
            if tally.over and mode is AutoresetMode.NEXT_STEP:
                log._after_reset(world)
                continue
            log.ticks += repeat
            tally.length += repeat
            tally.reward += reward
        if ended := np.flatnonzero(terminated | truncated).tolist():
            finals = rows_of(infos.get("final_info", infos), self.num_envs)
            for i in ended:
                log._end(self._worlds[i], finals[i])
                if mode is AutoresetMode.SAME_STEP:
                    log._after_reset(self._worlds[i])
        return result

    def close(self, **kwargs: Any) -> None:
        for world in self._worlds:
            self._log._cut(world, UNFINISHED)
        super().close(**kwargs)
