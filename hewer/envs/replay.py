"""A recorded episode: its file format, and playing it again."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import hewer
from hewer.core import rules
from hewer.core.action import Action, checked
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.envs.episode import Episode
from hewer.envs.tasks import Sandbox, make_task
from hewer.storage import files
from hewer.world.truth import Truth
from hewer.world.worlds import Worlds

VERSION = 2
SUFFIX = ".replay"
SNAPSHOT_EVERY = 2400
MAX_TICKS = 20_000_000


def ending_of(truth: Truth) -> dict[str, Any]:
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
    seed: int
    mission: Mission
    settings: dict[str, Any]
    options: dict[str, Any]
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

    def start(self) -> bytes:
        """The snapshot that the episode began from."""
        if 0 in self.snapshots:
            return self.snapshots[0]
        episode = Episode(Worlds(), 0, make_task(self.mission.task, self.settings), self.defaults)
        episode.reset(self.seed, self.options)
        return episode.snapshot()

    def with_snapshots(self) -> "Replay":
        """The same episode, with the snapshots that let it be played under later rules too."""
        episode = Episode(Worlds(), 0, make_task(self.mission.task, self.settings))
        snapshots = {0: self.start()}
        episode.restore(snapshots[0])
        for tick, row in enumerate(self.actions, 1):
            episode.worlds.actions[0] = row
            episode.worlds.step()
            episode.judge()
            if tick % SNAPSHOT_EVERY == 0 or tick == len(self.actions):
                snapshots[tick] = episode.snapshot()
        return replace(self, snapshots=snapshots)

    def save(self, path: str | Path) -> None:
        with files.atomic(Path(path)) as partial:
            partial.write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        kept = ("rules", "seed", "settings", "options", "captions", "info", "ending", "defaults")
        meta = {name: getattr(self, name) for name in kept}
        meta |= {"hewer": hewer.__version__, "mission": self.mission.to_dict()}
        arrays = {f"snapshot_{tick}": np.frombuffer(data, np.uint8) for tick, data in self.snapshots.items()}
        return files.pack("replay", VERSION, meta, _packed(self.actions) | arrays)

    @classmethod
    def load(cls, path: str | Path) -> "Replay":
        path = Path(path)
        if path.stat().st_size > files.MAX_UNPACKED:
            raise HewerError(f"{path} is over 1 GiB, which no replay is")
        meta, arrays = files.unpack("replay", VERSION, path.read_bytes())
        try:
            actions = _unpacked(arrays, meta["version"])
            for extreme in (actions.min(0, initial=0), actions.max(0, initial=0)):
                checked(Action(*extreme.tolist()))
            named = (name for name in arrays if name.startswith("snapshot_"))
            snapshots = {int(name.removeprefix("snapshot_")): arrays[name].tobytes() for name in named}
            ending = dict(meta.get("ending", {}))
            if 0 not in snapshots and (snapshots or meta["version"] == 1):
                raise ValueError("it has no first snapshot")
            captions = [(int(tick), str(text)) for tick, text in meta["captions"]]
            settings, options, info = dict(meta["settings"]), dict(meta["options"]), dict(meta["info"])
            mission = Mission.from_dict(meta["mission"])
            seed = int(meta["seed"])
            replay = cls(seed, mission, settings, options, snapshots, actions, captions, info, meta["rules"])
            return replace(replay, ending=ending, defaults=dict(meta.get("defaults", {})))
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            raise HewerError(f"{path} is a damaged replay ({error!r})") from None


class Playback:
    """Iterate over it to play a replay's ticks in `worlds`. It yields the number played, from 0."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.worlds = replay, Worlds()
        self._episode = Episode(self.worlds, 0, Sandbox())
        self.truth = self._episode.truth
        self.caption = ""
        self.resynchronised: list[int] = []
        """The ticks at which the world had drifted from the recording, and was put back from a snapshot."""

    def __iter__(self) -> Iterator[int]:
        captions, snapshots = dict(self.replay.captions), self.replay.snapshots
        self._episode.restore(self.replay.start())
        self.caption, self.resynchronised = captions.get(0, ""), []
        yield 0
        for tick, row in enumerate(self.replay.actions, 1):
            self.caption = captions.get(tick - 1, self.caption)
            self.worlds.actions[0] = row
            self.worlds.step()
            if tick in snapshots and not self._episode.matches(snapshots[tick]):
                self._episode.restore(snapshots[tick])
                self.resynchronised.append(tick)
            yield tick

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
