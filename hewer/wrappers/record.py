"""Records episodes as replays."""

import itertools
import json
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from hewer.core.errors import HewerError, whole
from hewer.envs.env import base_of
from hewer.envs.replay import SUFFIX, Replay
from hewer.wrappers.timing import Step


class Record(gym.Wrapper, RecordConstructorArgs):
    """Keeps what the world was given on every tick. Set `caption` to label the ticks that follow.

    With a `folder`, each episode is saved there when it ends or is abandoned. `replay()` gives the present one.
    """

    def __init__(self, env: gym.Env, folder: str | Path | None = None, snapshot_every: int = 2400) -> None:
        RecordConstructorArgs.__init__(self, folder=folder, snapshot_every=snapshot_every)
        gym.Wrapper.__init__(self, env)
        self.folder = None if folder is None else Path(folder)
        self.caption = ""
        self._every = whole("snapshot_every", snapshot_every, 1, 2**31)
        self._base = base_of(env)
        if self._base.backend != "sim":
            raise HewerError(f"a replay needs the simulator; on {self._base.backend}, use Gymnasium's RecordVideo")
        self._open = False
        self._draft: Replay | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._finish()
        result = self.env.reset(seed=seed, options=options)
        self.caption = ""
        self._start({key: value for key, value in (options or {}).items() if key != "snapshot"})
        return result

    def _start(self, options: dict[str, Any]) -> Replay:
        episode = self._base.episode
        self._judge, self._rows, self._open = episode.task, bytearray(), True
        self._first_tick, self._ticks = episode.truth.tick, 0
        self._draft = Replay(
            seed=episode.seed or 0,
            mission=episode.mission,
            settings={name: getattr(episode.task, name) for name in episode.task.setting_names()},
            options=json.loads(json.dumps(options, default=lambda value: np.asarray(value).tolist())),
            snapshots={0: self._base.snapshot()},
        )
        return self._draft

    def step(self, action: Any) -> Step:
        base, draft = self._base, self._draft
        if draft is None or base.episode.task is not self._judge:  # `restore` has begun another episode
            self._finish()
            draft = self._start({})
        result = self.env.step(action)
        if base.truth.tick != self._first_tick + self._ticks + 1:
            raise HewerError("Record must see every tick; put it inside ActionRepeat, next to the env")
        if self.caption != (draft.captions[-1][1] if draft.captions else ""):
            draft.captions.append((self._ticks, self.caption))
        self._rows += base.worlds.actions.tobytes()
        self._ticks += 1
        draft.info = result[4]
        if self._ticks % self._every == 0:
            draft.snapshots[self._ticks] = base.snapshot()
        if result[2] or result[3]:
            self._finish()
        return result

    def replay(self) -> Replay:
        """The episode so far."""
        draft = self._draft
        if draft is None:
            raise gym.error.ResetNeeded("nothing has been recorded yet")
        snapshots = dict(draft.snapshots)
        if self._base.episode.task is self._judge:
            snapshots[self._ticks] = self._base.snapshot()
        actions = np.frombuffer(bytes(self._rows)).reshape(-1, 6)
        return Replay(
            draft.seed, draft.mission, draft.settings, draft.options, snapshots, actions, [*draft.captions], draft.info
        )

    def _finish(self) -> None:
        if self._open and self._ticks and self.folder is not None:
            replay = self.replay()
            paths = (self.folder / f"seed-{replay.seed}{f'-{n}' * (n > 1)}{SUFFIX}" for n in itertools.count(1))
            replay.save(next(path for path in paths if not path.exists()))
        self._open = False

    def close(self) -> None:
        self._finish()
        super().close()
