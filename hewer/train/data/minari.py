"""Datasets to and from Minari, an episode at a time."""

import json
import shutil
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from hewer.core.codecs import CODECS, COMMAND, VERSION_1_COMMAND, as_action, codec_of
from hewer.core.errors import HewerError
from hewer.core.observation import observation_space, upgraded_hud
from hewer.eval.episodes import Progress
from hewer.runtime.extras import needing_extra
from hewer.storage import files
from hewer.train.data.dataset import CLIP, Dataset, Returns, header_of, write_clip

with needing_extra("train"):
    import av


def _minari() -> Any:
    with needing_extra("train"):
        import h5py  # noqa: F401
        import minari
    return minari


def export_minari(dataset: Dataset, name: str, size: tuple[int, int], progress: Progress) -> Path:
    """Make a local Minari dataset.

    Frames are stored without loss, and actions in the `minerl` format, which keeps the camera's exact degrees.
    A replay is judged again by its task, which gives the true rewards and ending. Where that cannot be done, as for
    video, the rewards are zero and the last observation is repeated. A warning says so, as does the episode's header.

    Args:
        dataset: The play to export.
        name: A new Minari id, such as `hewer/treechop-v0`.
        size: The height and width of the frames.
        progress: Called as `progress(what, done, total)`.

    Returns:
        The new dataset's folder.

    Raises:
        HewerError: If the id is taken or malformed, or an episode cannot be read. No part of a dataset is left.
    """
    with ExitStack() as undo:
        folder = _export(dataset, name, size, progress, undo)
        undo.pop_all()
    return folder


def _export(dataset: Dataset, name: str, size: tuple[int, int], progress: Progress, undo: ExitStack) -> Path:
    """Once it has made the dataset, it tells `undo` how to remove it again."""
    minari = _minari()
    codec = CODECS["minerl"]
    exported = None
    unjudged = []
    from minari.data_collector import EpisodeBuffer

    for n, path in enumerate(dataset.files):
        progress("episodes", n, len(dataset.files))
        demo = dataset.open(path, size=size)
        ticks = list(demo.ticks)
        if not ticks:
            continue
        space = spaces.Dict({k: box for k, box in observation_space("pixels", size).items() if k in ticks[0][0]})
        actions = [codec.encode(action) for _, action in ticks]
        header = header_of(demo) | {"rewards": "true"}
        try:
            returns = demo.returns()
        except HewerError as why:
            returns = Returns(np.zeros(len(ticks)), False)
            header["rewards"] = "unknown"
            unjudged.append(f"{path}: {why}")
        seen = [*(obs for obs, _ in ticks), returns.last or ticks[-1][0]]
        is_last = np.arange(len(ticks)) == len(ticks) - 1
        episode = EpisodeBuffer(
            seed=demo.seed,
            options={"hewer": json.dumps(header)},
            observations={key: np.array([obs[key] for obs in seen]) for key in space},
            actions={key: np.array([action[key] for action in actions]) for key in actions[0]},
            rewards=returns.rewards,
            terminations=is_last & returns.terminated,
            truncations=is_last & (not returns.terminated),
        )
        if exported is None:
            with warnings.catch_warnings(action="ignore"):  # of an author and a link that only the user can give
                try:
                    exported = minari.create_dataset_from_buffers(
                        name, [], observation_space=space, action_space=codec.space(), jpeg_encoding=False
                    )
                except (ValueError, TypeError) as error:
                    raise HewerError(f"Minari refuses {name!r}; a new id is like hewer/treechop-v0 ({error})") from None
            undo.callback(shutil.rmtree, Path(exported.spec.data_path).parent)
        if space != exported.observation_space:
            raise HewerError(f"{path} and the episodes before it differ in having a HUD; export them apart")
        exported.update_dataset_from_buffer([episode])
    if exported is None:
        raise HewerError("the dataset has no ticks")
    if unjudged:
        warnings.warn(
            f"the rewards of {len(unjudged):,} episodes are unknown, and were written as 0 ({unjudged[0]})",
            stacklevel=3,
        )
    return Path(exported.spec.data_path).parent


def write_lossless(path: Path, frames: np.ndarray) -> None:
    """Write RGB frames as a video that gives them back exactly."""
    with files.atomic(path) as partial, av.open(str(partial), "w") as video:
        stream: Any = video.add_stream("ffv1", rate=20)
        stream.height, stream.width, stream.pix_fmt = *frames.shape[1:3], "bgr0"
        for frame in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        video.mux(stream.encode())


def import_minari(name: str, out: Path, progress: Progress) -> int:
    """Write a clip and a video for each episode of a local Minari dataset.

    Args:
        name: Its id. Its observations must be frames or hold `pov`, and its actions be in one of Hewer's formats.
        out: The folder to write to.
        progress: Called as `progress(what, done, total)`.

    Returns:
        The number of clips.

    Raises:
        HewerError: If there is no such dataset, or `out` has a file that would be overwritten.
    """
    try:
        source = _minari().load_dataset(name)
    except FileNotFoundError:
        raise HewerError(f"Minari has no local dataset {name!r}; `minari list local` shows those it has") from None
    codec = codec_of(source.action_space, (COMMAND, VERSION_1_COMMAND))
    space = source.observation_space
    frames = space.get("pov") if isinstance(space, spaces.Dict) else space
    if frames is None or frames.dtype != np.uint8 or (frames.shape or ())[2:] != (3,):
        raise HewerError(f"{name} has no RGB frames: its observations must be such, or hold them as pov")
    clips = {int(index): out / f"episode-{index:06}{CLIP}" for index in source.episode_indices}
    for clip in clips.values():
        for path in (clip, clip.with_suffix(".mkv")):
            if path.exists():
                raise HewerError(f"{out} holds {path.name}, which this would overwrite; give another --out")
    hud_keys = observation_space("pixels", (1, 1)).keys() - {"pov"}
    for n, episode in enumerate(source):
        progress("episodes", n, len(source))
        observations = (
            upgraded_hud(episode.observations)
            if isinstance(episode.observations, dict)
            else {"pov": episode.observations}
        )
        given = episode.actions
        ticks = range(len(episode.rewards))
        each = ({key: rows[t] for key, rows in given.items()} if isinstance(given, dict) else given[t] for t in ticks)
        (stored,) = source.storage.get_episode_metadata([episode.id])
        header = json.loads((stored.get("options") or {}).get("hewer", '{"labels": "true", "rewards": "true"}'))
        clip = clips[int(episode.id)]
        write_lossless(clip.with_suffix(".mkv"), np.asarray(observations["pov"])[: len(ticks)])
        hud = {key: observations[key][: len(ticks)] for key in hud_keys} if hud_keys <= observations.keys() else {}
        if header.get("rewards") == "true":  # the first release wrote zeros
            hud["rewards"] = np.asarray(episode.rewards)
            header["terminated"] = bool(episode.terminations[-1])
        write_clip(clip, clip.with_suffix(".mkv"), np.array([as_action(codec, one) for one in each]), header, hud)
    return len(source)
