"""Records episodes as replays."""

import itertools
import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from hewer.core.errors import HewerError
from hewer.core.settings import between, checked
from hewer.envs.env import base_of
from hewer.envs.episode import given_options
from hewer.envs.replay import SNAPSHOT_EVERY, SUFFIX, Replay, ending_of, this_platform
from hewer.envs.tasks import DataTask
from hewer.envs.tasks.factory import task_id
from hewer.envs.tasks.memory import stored_settings
from hewer.envs.trace import Tracer
from hewer.wrappers.timing import Step


def _as_json(value: Any) -> Any:
    array = np.asarray(value)
    return repr(value) if array.dtype == object and not array.ndim else array.tolist()


def _plain(options: dict[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(options, default=_as_json))


class Record(gym.Wrapper, RecordConstructorArgs):
    """Keeps what the world was given on every tick. Set `caption` to label the ticks that follow.

    Args:
        env: A single env in the simulator.
        folder: Where each episode is saved when it ends or is abandoned. Without one, use `replay()`.
        snapshot_every: The ticks between snapshots. With None, an episode that begins from a seed is kept as that
            seed and its actions, in a few KB.
    """

    @checked
    def __init__(
        self,
        env: gym.Env,
        folder: str | Path | None = None,
        snapshot_every: Annotated[int, between(1, 2**31)] | None = SNAPSHOT_EVERY,
    ) -> None:
        RecordConstructorArgs.__init__(self, folder=folder, snapshot_every=snapshot_every)
        gym.Wrapper.__init__(self, env)
        self.folder = None if folder is None else Path(folder)
        self.caption = ""
        self._every = snapshot_every
        self._base = base_of(env)
        if self._base.backend != "sim":
            raise HewerError(f"a replay needs the simulator; on {self._base.backend}, use Gymnasium's RecordVideo")
        self._open = False
        self._draft: Replay | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._finish()
        result = self.env.reset(seed=seed, options=options)
        self.caption = ""
        given = given_options(options)
        self._start(None if "snapshot" in given else given)
        return result

    def _start(self, options: dict[str, Any] | None) -> Replay:
        """`options` are those of the reset, or None if it was restored."""
        episode = self._base.episode
        self._judge = episode.task
        self._tracer = Tracer(episode)
        self._rows = bytearray()
        self._open = True
        self._first_tick = episode.truth.tick
        self._ticks = 0
        self._draft = Replay(
            seed=episode.seed or 0,
            mission=episode.mission,
            settings=stored_settings(episode.task),
            task_id=task_id(type(episode.task)),
            generated=_plain(episode.task.generated()) if isinstance(episode.task, DataTask) else {},
            task_class=type(episode.task),
            players=self._base.worlds.players,
            look=episode.look.settings(),
            platform=this_platform(),
            options=_plain(options or {}),
            defaults=_plain(episode.default_options),
            snapshots={0: self._base.snapshot()} if self._every or options is None else {},
        )
        return self._draft

    def step(self, action: Any) -> Step:
        base = self._base
        draft = self._draft
        if draft is None or base.episode.task is not self._judge:  # `restore` has begun another episode
            self._finish()
            draft = self._start(None)
        result = self.env.step(action)
        played = base.played()
        before = self._ticks
        if base.truth.tick != self._first_tick + before + len(played):
            raise HewerError("Record must see every tick; put it inside ActionRepeat, next to the env")
        if self.caption != (draft.captions[-1][1] if draft.captions else ""):
            draft.captions.append((self._ticks, self.caption))
        self._rows += played.tobytes()
        self._ticks += len(played)
        draft.info = result[4]
        self._tracer.note(self._ticks, result[4])
        if self._every and self._ticks // self._every > before // self._every:
            draft.snapshots[self._ticks] = base.snapshot()
        if result[2] or result[3]:
            self._finish()
        return result

    def replay(self) -> Replay:
        """The episode so far.

        Raises:
            gymnasium.error.ResetNeeded: If nothing has been recorded.
        """
        draft = self._draft
        if draft is None:
            raise gym.error.ResetNeeded("nothing has been recorded yet")
        snapshots = dict(draft.snapshots)
        ending = {}
        trace = self._tracer.trace(world_is_current=self._base.episode.task is self._judge)
        if self._base.episode.task is self._judge:
            ending = ending_of(self._base.truth)
            if snapshots:
                snapshots[self._ticks] = self._base.snapshot()
        actions = np.frombuffer(bytes(self._rows)).reshape(-1, 6)
        captions = list(draft.captions)
        info = _plain(draft.info)
        return replace(
            draft, snapshots=snapshots, actions=actions, captions=captions, info=info, ending=ending, trace=trace
        )

    def _finish(self) -> None:
        if self._open and self._ticks and self.folder is not None:
            replay = self.replay()
            repeats = itertools.chain([""], (f"-{n}" for n in itertools.count(2)))
            paths = (self.folder / f"seed-{replay.seed}{repeat}{SUFFIX}" for repeat in repeats)
            replay.save(next(path for path in paths if not path.exists()))
        self._open = False

    def close(self) -> None:
        self._finish()
        super().close()
