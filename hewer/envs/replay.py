"""A recorded episode: its file format, and playing it again."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

import hewer
from hewer.core import files, rules
from hewer.core.action import Action, checked
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.envs.episode import Episode
from hewer.envs.tasks import Sandbox
from hewer.world.worlds import Worlds

VERSION = 1
SUFFIX = ".replay"


@dataclass
class Replay:
    seed: int
    mission: Mission
    settings: dict[str, Any]
    options: dict[str, Any]
    snapshots: dict[int, bytes]
    """By the number of ticks played before each."""
    actions: np.ndarray = field(default_factory=lambda: np.zeros((0, 6)))
    """A row like `Action` for each tick."""
    captions: list[tuple[int, str]] = field(default_factory=list)
    """Each caption, after the index of the first action that it labels."""
    info: dict[str, Any] = field(default_factory=dict)
    """The env's last `info`."""
    rules: int = field(default_factory=lambda: rules.VERSION)

    def save(self, path: str | Path) -> None:
        meta = {name: getattr(self, name) for name in ("rules", "seed", "settings", "options", "captions", "info")}
        meta |= {"hewer": hewer.__version__, "mission": self.mission.to_dict()}
        arrays = {f"snapshot_{tick}": np.frombuffer(data, np.uint8) for tick, data in self.snapshots.items()}
        with files.atomic(Path(path)) as partial:
            partial.write_bytes(files.pack("replay", VERSION, meta, {"actions": self.actions, **arrays}))

    @staticmethod
    def actions_of(path: Path) -> np.ndarray:
        """Far quicker than `load`, since the snapshots stay packed."""
        try:
            with np.load(path) as members:
                return members["actions"].reshape(-1, 6)
        except (BadZipFile, KeyError, ValueError, EOFError, zlib.error) as error:
            raise HewerError(f"{path} is a damaged replay ({error!r})") from None

    @classmethod
    def load(cls, path: str | Path) -> "Replay":
        path = Path(path)
        if path.stat().st_size > files.MAX_UNPACKED:
            raise HewerError(f"{path} is over 1 GiB, which no replay is")
        meta, arrays = files.unpack("replay", VERSION, path.read_bytes())
        try:
            actions = arrays.pop("actions").astype(np.float64).reshape(-1, 6)
            for extreme in (actions.min(0, initial=0), actions.max(0, initial=0)):
                checked(Action(*extreme.tolist()))
            snapshots = {int(name.removeprefix("snapshot_")): array.tobytes() for name, array in arrays.items()}
            if 0 not in snapshots:
                raise ValueError("it has no first snapshot")
            captions = [(int(tick), str(text)) for tick, text in meta["captions"]]
            settings, options, info = dict(meta["settings"]), dict(meta["options"]), dict(meta["info"])
            mission = Mission.from_dict(meta["mission"])
            return cls(int(meta["seed"]), mission, settings, options, snapshots, actions, captions, info, meta["rules"])
        except (KeyError, TypeError, ValueError, AttributeError) as error:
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
        self._episode.restore(snapshots[0])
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
        if not self.resynchronised:
            return None
        return (
            f"this replay was recorded under rules version {self.replay.rules} and drifts under these "
            f"(version {rules.VERSION}); it was resynchronised at {len(self.resynchronised)} of its snapshots, "
            "and is approximate between them"
        )
