"""A recorded episode: its file format, and playing it again."""

import platform
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numba
import numpy as np

import hewer
from hewer.core import rules
from hewer.core.action import Action, checked
from hewer.core.errors import HewerError, whole
from hewer.core.mission import Mission
from hewer.envs.episode import Episode
from hewer.envs.tasks import DataTask, Sandbox, Task, make_task
from hewer.envs.tasks.factory import stored_task
from hewer.storage import files
from hewer.world.render.look import Look, read_look
from hewer.world.snapshot import added_blocks, check_added_blocks
from hewer.world.state import MAX_PLAYERS
from hewer.world.truth import Truth
from hewer.world.worlds import Worlds

VERSION = 2
SUFFIX = ".replay"
SNAPSHOT_EVERY = 2400
MAX_TICKS = 20_000_000


def this_platform() -> str:
    """What, besides Hewer, decides how a world's numbers are rounded."""
    system = (platform.system(), platform.machine(), "".join(platform.libc_ver()))
    return " ".join([*filter(None, system), f"numba{numba.__version__}", f"numpy{np.__version__}"])


def ending_of(truth: Truth) -> dict[str, Any]:
    """What a replay notes of its last tick."""
    return {"pos": list(truth.pos), "inventory": dict(truth.inventory)}


def _packed(actions: np.ndarray) -> dict[str, np.ndarray]:
    """An episode has few distinct actions, so each tick is a small number into a table of them."""
    table, ticks = np.unique(actions, axis=0, return_inverse=True)
    return {"action_table": table.T.copy(), "ticks": ticks.ravel().astype(np.min_scalar_type(len(table)))}


def _unpacked(arrays: Mapping[str, np.ndarray], version: int) -> np.ndarray:
    if version == 1:
        return arrays["actions"].astype(np.float64).reshape(-1, 6)
    if arrays["ticks"].size > MAX_TICKS:
        raise ValueError(f"it has over {MAX_TICKS:,} ticks")
    return arrays["action_table"].astype(np.float64).reshape(6, -1).T[arrays["ticks"].ravel()]


@dataclass
class Replay:
    """How an episode began, and the action of each tick. `hewer.wrappers.Record` makes one."""

    seed: int
    mission: Mission
    settings: dict[str, Any]
    """The task's settings."""
    options: dict[str, Any]
    """The options that `reset` was given."""
    snapshots: dict[int, bytes]
    """By the number of ticks played before each. With none, the world is made again from the seed and `options`."""
    actions: np.ndarray = field(default_factory=lambda: np.zeros((0, 6)))
    """A row like `Action` for each tick."""
    captions: list[tuple[int, str]] = field(default_factory=list)
    """Each caption, after the index of the first action that it labels."""
    info: dict[str, Any] = field(default_factory=dict)
    """The env's last `info`."""
    rules: int = field(default_factory=lambda: rules.VERSION)
    ending: dict[str, Any] = field(default_factory=dict)
    """The player's last `pos` and `inventory`, by which a drift is seen where there is no snapshot."""
    defaults: dict[str, Any] = field(default_factory=dict)
    """The env's own reset options, which `options` override."""
    task_id: str = ""
    """A built-in task's name, or `module:Class`. Older files have only the name in the mission."""
    generated: dict[str, Any] = field(default_factory=dict)
    """For a task that is generated from its seed, the definition and facts that were played."""
    players: int = 1
    """Only the first acts."""
    platform: str = ""
    """What `this_platform` gave where it was recorded. Older files do not say."""
    look: dict[str, Any] = field(default_factory=dict)
    """The settings of the look that its frames had."""
    trace: dict[str, Any] = field(default_factory=dict)
    """What `hewer.envs.trace.Tracer` noted, so that a report need not play the episode. Older files have none."""
    task_class: type[Task] | None = field(default=None, compare=False)
    """The task itself, which is not stored. Set it to play a replay whose task cannot be imported."""

    def make_task(self) -> Task:
        """The task that was played, with its settings. This imports its module if it is not built in.

        Raises:
            HewerError: If the task cannot be imported.
        """
        name = self.mission.task
        task = make_task(self.task_class or stored_task(self.task_id or name, name), self.settings)
        if self.generated and isinstance(task, DataTask):
            task.pin(self.generated)
        return task

    def make_look(self) -> Look:
        """The look that was recorded. If its resource pack is not on this machine, Hewer's own art stands in.

        Raises:
            HewerError: If a setting will not do, or the pack is there and cannot be read.
        """
        settings = dict(self.look)
        if "pack" in settings and not Path(str(settings["pack"])).is_dir():
            warnings.warn(f"drawing without the resource pack {settings.pop('pack')}, which is gone", stacklevel=2)
        return read_look(settings)

    def make_env(self, **arguments: Any) -> gym.Env:
        """An env of the task that was played. `reset(options={"snapshot": replay.start()})` begins the episode.

        Args:
            **arguments: Those of `gym.make`, such as `obs`.
        """
        recorded: dict[str, Any] = {"task": self.make_task(), "start": self.defaults, "look": self.make_look()}
        return gym.make("hewer/Task-v0", **(recorded | arguments))

    def start(self) -> bytes:
        """The snapshot that the episode began from."""
        if 0 in self.snapshots:
            return self.snapshots[0]
        episode = Episode(Worlds(1, self.players), 0, self.make_task(), self.defaults)
        episode.reset(self.seed, self.options)
        return episode.snapshot()

    def with_snapshots(self) -> "Replay":
        """The same episode, with the snapshots that let it be played under later rules too."""
        playback = Playback(self, judged=True)
        snapshots = {}
        for tick in playback:
            if tick % SNAPSHOT_EVERY == 0 or tick == len(self.actions):
                snapshots[tick] = playback.episode.snapshot()
        return replace(self, snapshots=snapshots)

    def save(self, path: str | Path) -> None:
        """Write the replay's file, whole or not at all."""
        with files.atomic(Path(path)) as partial:
            partial.write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        """The contents of the replay's file."""
        kept = ("rules", "seed", "settings", "options", "captions", "info", "ending", "defaults", "players", "platform")
        meta = {name: getattr(self, name) for name in kept}
        meta["hewer"] = hewer.__version__
        meta["mission"] = self.mission.to_dict()
        meta["task"] = self.task_id or self.mission.task
        meta |= added_blocks()
        if self.look:
            meta["look"] = self.look
        if self.trace:
            meta["trace"] = self.trace
        if self.generated:
            meta["generated"] = self.generated
        arrays = {f"snapshot_{tick}": np.frombuffer(data, np.uint8) for tick, data in self.snapshots.items()}
        return files.pack("replay", VERSION, meta, _packed(self.actions) | arrays)

    @classmethod
    def load(cls, path: str | Path) -> "Replay":
        """Read a replay's file. This imports nothing that the file names.

        Raises:
            HewerError: If the file is damaged, too large, or from a newer Hewer.
        """
        path = Path(path)
        if path.stat().st_size > files.MAX_UNPACKED:
            raise HewerError(f"{path} is over 1 GiB, which no replay is")
        meta, arrays = files.unpack("replay", VERSION, path.read_bytes())
        check_added_blocks("replay", meta)
        try:
            return cls._from_parts(meta, arrays)
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            raise HewerError(f"{path} is a damaged replay ({error!r})") from None

    @classmethod
    def _from_parts(cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "Replay":
        actions = _unpacked(arrays, meta["version"])
        for extreme in (actions.min(0, initial=0), actions.max(0, initial=0)):
            checked(Action(*extreme.tolist()))
        named = (name for name in arrays if name.startswith("snapshot_"))
        snapshots = {int(name.removeprefix("snapshot_")): arrays[name].tobytes() for name in named}
        if 0 not in snapshots and (snapshots or meta["version"] == 1):
            raise ValueError("it has no first snapshot")
        mission = Mission.from_dict(meta["mission"])
        return cls(
            seed=int(meta["seed"]),
            mission=mission,
            settings=dict(meta["settings"]),
            options=dict(meta["options"]),
            snapshots=snapshots,
            actions=actions,
            captions=[(int(tick), str(text)) for tick, text in meta["captions"]],
            info=dict(meta["info"]),
            rules=meta["rules"],
            ending=dict(meta.get("ending", {})),
            defaults=dict(meta.get("defaults", {})),
            generated=dict(meta.get("generated", {})),
            players=whole("its players", meta.get("players", 1), 1, MAX_PLAYERS),
            platform=str(meta.get("platform", "")),
            look=dict(meta.get("look", {})),
            trace=dict(meta.get("trace", {})),
            task_id=str(meta.get("task", mission.task)),
        )


class Playback:
    """Plays a replay in a world of its own. Iterating yields the number of ticks played so far, from 0.

    Args:
        replay: What to play.
        judged: Whether the task's own judge gives its verdict again, which is how a result is checked. Otherwise
            the replay is only watched, and a world that has drifted is put back at each of the replay's snapshots.

    Raises:
        HewerError: If it is to be judged and its task cannot be imported.
    """

    def __init__(self, replay: Replay, judged: bool = False) -> None:
        self.replay = replay
        self.judged = judged
        self.worlds = Worlds(1, replay.players)
        self.episode = Episode(self.worlds, 0, replay.make_task() if judged else Sandbox(), replay.defaults)
        """If it is judged, `episode.info()` is the `info` of the latest tick."""
        self.truth = self.episode.truth
        self.caption = ""
        self.reward = 0.0
        """The sum of the rewards so far, if it is judged."""
        self.resynchronised: list[int] = []
        """The ticks at which the world had drifted from the recording, and was put back from a snapshot."""

    def __iter__(self) -> Iterator[int]:
        replay = self.replay
        if self.judged and 0 not in replay.snapshots:
            self.episode.reset(replay.seed, replay.options)
        else:
            self.episode.restore(replay.start())
        self.caption = dict(replay.captions).get(0, "")
        self.reward = 0.0
        self.resynchronised = []
        yield 0
        yield from self.go_on(replay)

    def go_on(self, replay: Replay) -> Iterator[int]:
        """Play a replay's actions in the world as it now is, as for the next part of a long episode.

        Yields:
            The number of that replay's ticks played so far, from 1.
        """
        captions = dict(replay.captions)
        self.caption = captions.get(0, "")
        for tick, row in enumerate(replay.actions, 1):
            self.caption = captions.get(tick - 1, self.caption)
            self.worlds.actions[0] = row
            report = self.worlds.step()
            if self.judged:
                self.reward += self.episode.judge_if_due(report)
            elif tick in replay.snapshots and not self.episode.matches(replay.snapshots[tick]):
                self.episode.restore(replay.snapshots[tick])
                self.resynchronised.append(tick)
            yield tick

    def play(self) -> "Playback":
        """Play to the end. Returns itself, so that `Playback(replay, judged=True).play().episode.info()` works."""
        for _ in self:
            pass
        return self

    def warning(self) -> str | None:
        """After playing: what a viewer should know if this was not the very episode that was recorded."""
        if not self.replay.snapshots and self.replay.ending not in ({}, ending_of(self.truth)):
            return (
                f"this replay was recorded under rules version {self.replay.rules}, and its keys play out otherwise "
                f"here (version {rules.VERSION}); it has no snapshots, so this is not the episode that was recorded"
            )
        if not self.resynchronised:
            return None
        return (
            f"this replay was recorded under rules version {self.replay.rules} and drifts under these "
            f"(version {rules.VERSION}); it was resynchronised at {len(self.resynchronised)} of its snapshots, "
            "and is approximate between them"
        )
