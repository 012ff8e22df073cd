"""Datasets of play, read a tick at a time: replays drawn again at any size, clips of video, and VPT's recordings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hewer.core.action import Action, checked
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.observation import upgraded_hud
from hewer.core.provenance import digest_of
from hewer.envs.backends.frames import fitted
from hewer.envs.replay import SUFFIX, Playback, Replay, ending_of
from hewer.eval.instances import Instance
from hewer.runtime.extras import needing_extra
from hewer.storage import files
from hewer.storage.jsonl import read_rows
from hewer.storage.run_dir import SUPERSEDED
from hewer.train.data import vpt_recordings
from hewer.world.sensors.sensor import Sensor

with needing_extra("train"):
    import av

CLIP = ".clip"
CLIP_VERSION = 2
Obs = dict[str, np.ndarray]
OptionStarts = dict[int, dict[str, Any]]
"""The option that began on each tick, as `make_option` takes it."""
_FPS = 20


class Returns(NamedTuple):
    """What the task made of an episode."""

    rewards: np.ndarray
    """One for each tick."""
    terminated: bool
    """Whether it ended by the task's verdict or by a death. Otherwise it was cut short."""
    last: Obs | None = None
    """What the player was shown after its last action, if that is known."""


def _no_returns() -> Returns:
    raise HewerError("it is video, with no rewards")


@dataclass
class Demonstration:
    """One episode. Each of `ticks` is what the player was shown, in each mode asked for, and what it then did."""

    ticks: Iterator[tuple[Obs, Action]]
    mission: Mission | None = None
    """None where there is video and no HUD."""
    option_starts: OptionStarts = field(default_factory=dict)
    seed: int | None = None
    labels: str = "true"
    returns: Callable[[], Returns] = _no_returns
    """Works them out, or raises a `HewerError` that says why they cannot be known."""


def video_frames(path: Path) -> Iterator[np.ndarray]:
    """RGB, at the game's 20 frames a second whatever the file's own rate."""
    try:
        with av.open(str(path)) as video:
            stream = video.streams.video[0]
            given = 0
            rate = float(stream.average_rate or _FPS)
            for n, frame in enumerate(video.decode(stream), 1):
                while given < round(n * _FPS / rate):
                    given += 1
                    yield frame.to_ndarray(format="rgb24")
    except (av.FFmpegError, IndexError) as error:
        raise HewerError(f"{path} cannot be read as a video ({error!s:.80})") from None


def _action(row: list[float]) -> Action:
    return Action(int(row[0]), row[1], row[2], *map(int, row[3:]))


def _pov(frame: np.ndarray, size: tuple[int, int]) -> Obs:
    return {"pov": fitted(frame, size)}


def _refuse_drift(path: Path, replay: Replay) -> None:
    """A drift shows only at the end, so the replay is first played without drawing, before any tick is given out."""
    playback = Playback(replay)
    for _ in playback:
        pass
    if warning := playback.warning():
        raise HewerError(f"{path} cannot be learned from: {warning}; record it again, or leave it out")


def _from_replay(path: Path, option_starts: OptionStarts, modes: Sequence[str], size: tuple[int, int]) -> Demonstration:
    replay = Replay.load(path)
    if not replay.snapshots:
        _refuse_drift(path, replay)

    def shown(sensors: list[Sensor]) -> Obs:
        obs = {key: value for sensor in sensors for key, value in sensor.observe().items()}
        if replay.mission.target:
            obs["compass"][:] = replay.mission.target - obs["pos"]
        return obs

    def ticks() -> Iterator[tuple[Obs, Action]]:
        playback = Playback(replay)
        sensors = [Sensor(playback.worlds, mode, size) for mode in modes]
        for sensor in sensors:
            sensor.set_look(0, replay.make_look())
        for row, _ in zip(replay.actions.tolist(), playback, strict=False):
            yield shown(sensors), _action(row)

    def returns() -> Returns:
        playback = Playback(replay, judged=True)
        totals = [playback.reward for _ in playback]
        last = replay.snapshots.get(len(replay.actions))
        if replay.ending not in ({}, ending_of(playback.truth)) or (last and not playback.episode.matches(last)):
            raise HewerError(f"it was recorded under rules version {replay.rules}, and cannot be judged under these")
        sensors = [Sensor(playback.worlds, mode, size) for mode in modes]
        return Returns(np.diff(totals), playback.episode.ending[0], shown(sensors))

    return Demonstration(ticks(), replay.mission, option_starts, replay.seed, returns=returns)


def write_clip(path: Path, video: Path, actions: np.ndarray, about: dict[str, Any], hud: Obs | None = None) -> None:
    """Write a clip, which gives a video its actions.

    Args:
        path: The clip's file.
        video: The video. One that is beside the clip is stored by its name alone, so that the two can be moved.
        actions: A row like `Action` for each frame.
        about: The header: `labels`, and any of `mission`, `track`, `seed` and `terminated`.
        hud: For each key of the HUD, and for `rewards` if they are known, a row for each frame.
    """
    where = video.name if video.parent.resolve() == path.parent.resolve() else str(video.resolve())
    about = {**about, "video": where, "video_digest": digest_of(video)}
    with files.atomic(path) as partial:
        partial.write_bytes(files.pack("clip", CLIP_VERSION, about, {**(hud or {}), "actions": actions}))


def _from_clip(path: Path, size: tuple[int, int]) -> Demonstration:
    about, hud = files.unpack("clip", CLIP_VERSION, path.read_bytes())
    try:
        actions = hud.pop("actions").reshape(-1, 6).tolist()
        video = path.parent / about["video"]
        mission = Mission.from_dict(about["mission"]) if about.get("mission") else None
        option_starts = {int(tick): dict(request) for tick, request in about.get("track", {}).items()}
        labels = about["labels"]
        rewards = hud.pop("rewards").astype(float).reshape(len(actions)) if "rewards" in hud else None
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise HewerError(f"{path} is a damaged clip ({error!r})") from None

    hud = upgraded_hud(hud)
    if "video_digest" in about and video.is_file() and digest_of(video) != about["video_digest"]:
        raise HewerError(f"{video} is damaged, or is not the video that {path} was made from")

    def ticks() -> Iterator[tuple[Obs, Action]]:
        frames = video_frames(video)
        for n, row in enumerate(actions):
            if (frame := next(frames, None)) is None:
                raise HewerError(f"{video} is damaged: it has {n:,} frames, and {path} has {len(actions):,} actions")
            action = checked(_action(row))
            yield {key: rows[n] for key, rows in hud.items()} | _pov(frame, size), action

    def returns() -> Returns:
        return _no_returns() if rewards is None else Returns(rewards, bool(about.get("terminated")))

    return Demonstration(ticks(), mission, option_starts, about.get("seed"), labels, returns)


def _holds_play(path: Path) -> bool:
    paired = path.suffix.lower() == ".mp4" and path.with_suffix(".jsonl").is_file()
    return path.is_file() and not path.name.startswith(".") and (path.suffix in (SUFFIX, CLIP) or paired)


def _episode_files(source: Path) -> list[Path]:
    """A run keeps the episodes of an earlier agent in `superseded/`, and they are no part of its dataset."""
    inside = sorted(source.rglob("*")) if source.is_dir() else [source]
    return [path for path in inside if SUPERSEDED not in path.relative_to(source).parts and _holds_play(path)]


def dataset_files(folders: Sequence[str | Path]) -> Iterator[Path]:
    """The file that holds the actions of each episode in some folders."""
    for folder in folders:
        for path in _episode_files(Path(folder).expanduser()):
            yield path if path.suffix in (SUFFIX, CLIP) else path.with_suffix(".jsonl")


class Dataset:
    """All the play in some folders, at any depth: replays, clips, and VPT's MP4 files with their JSONL.

    Args:
        folders: Folders, or single files.

    Raises:
        HewerError: If one of them holds no play.
    """

    def __init__(self, folders: Sequence[str | Path]) -> None:
        self.files: list[Path] = []
        """A file for each episode."""
        for folder in (Path(name).expanduser() for name in folders):
            found = _episode_files(folder)
            if not found:
                advice = "; `hewer data label` makes clips of plain video" if folder.exists() else ""
                raise HewerError(f"{folder} holds no replay, clip, or .mp4 with a .jsonl{advice}")
            self.files += found
        self._cached_starts: tuple[Path, dict[str, OptionStarts]] | None = None

    def identity(self) -> list[tuple[str, int]]:
        """The name and size of each file, for a checkpoint's recipe."""
        return [(path.name, path.stat().st_size) for path in self.files]

    def open(self, path: Path, modes: Sequence[str] = ("pixels",), size: tuple[int, int] = (64, 64)) -> Demonstration:
        """Begin to read an episode.

        Args:
            path: One of `files`.
            modes: The observation modes to draw. Video has only `pixels`.
            size: The height and width of the frames.

        Raises:
            HewerError: If the file is damaged, cannot be shown so, or no longer plays out as it was recorded.
        """
        if path.suffix == SUFFIX:
            return _from_replay(path, self._option_starts(path), modes, size)
        if "pixels" not in modes:
            raise HewerError(f"{path} is video, so it cannot be shown as {modes[0]}; only a replay can")
        if path.suffix == CLIP:
            return _from_clip(path, size)
        steps = vpt_recordings.read(path.with_suffix(".jsonl"), video_frames(path))
        return Demonstration((_pov(frame, size), action) for frame, action in steps)

    def _option_starts(self, replay: Path) -> OptionStarts:
        """From the decision log of the run that a replay lies in. One run's log is kept in memory."""
        if replay.parent.name != "replays":
            return {}
        log = replay.parent.parent / "decisions.jsonl"
        if self._cached_starts is None or self._cached_starts[0] != log:
            by_episode: dict[str, OptionStarts] = defaultdict(dict)
            for row in read_rows(log):
                if row.get("ticks") and "request" in row and "start_tick" in row:
                    by_episode[Instance.of(row).stem][row["start_tick"]] = row["request"]
            self._cached_starts = log, by_episode
        return self._cached_starts[1].get(replay.stem, {})


def header_of(demo: Demonstration) -> dict[str, Any]:
    """What a demonstration holds besides its ticks and returns."""
    mission = demo.mission and demo.mission.to_dict()
    return {"mission": mission, "track": demo.option_starts, "seed": demo.seed, "labels": demo.labels}
