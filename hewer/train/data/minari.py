"""Datasets to and from Minari, an episode at a time."""

import json
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import av
import numpy as np
from gymnasium import spaces

from hewer.core.codecs import CODECS, COMMAND, VERSION_1_COMMAND, as_action, codec_of
from hewer.core.errors import HewerError
from hewer.core.observation import observation_space, upgraded_hud
from hewer.runtime.extras import needing_extra
from hewer.storage import files
from hewer.train.data.dataset import CLIP, Dataset, about, write_clip

Progress = Callable[[str, int, int], None]


def _minari() -> Any:
    with needing_extra("train"):
        import h5py  # noqa: F401
        import minari
    return minari


def export_minari(dataset: Dataset, name: str, size: tuple[int, int], progress: Progress) -> Path:
    """Frames are stored without loss, and actions in the `minerl` format, which keeps the camera's exact degrees.

    A dataset holds no rewards, so those are zero. The last observation is repeated, as Minari wants one more.
    """
    minari, codec, made = _minari(), CODECS["minerl"], None
    from minari.data_collector import EpisodeBuffer

    for n, path in enumerate(dataset.files):
        progress("episodes", n, len(dataset.files))
        demo = dataset.open(path, size=size)
        ticks = list(demo.ticks)
        if not ticks:
            continue
        space = spaces.Dict({k: box for k, box in observation_space("pixels", size).items() if k in ticks[0][0]})
        actions, cut = [codec.encode(action) for _, action in ticks], np.arange(len(ticks)) == len(ticks) - 1
        episode = EpisodeBuffer(
            seed=demo.seed,
            options={"hewer": about(demo)},
            observations={key: np.array([obs[key] for obs, _ in (*ticks, ticks[-1])]) for key in space},
            actions={key: np.array([action[key] for action in actions]) for key in actions[0]},
            rewards=np.zeros(len(ticks)),
            terminations=np.zeros_like(cut),
            truncations=cut,
        )
        if made is None:
            with warnings.catch_warnings(action="ignore"):  # of an author and a link that only the user can give
                try:
                    made = minari.create_dataset_from_buffers(
                        name, [], observation_space=space, action_space=codec.space(), jpeg_encoding=False
                    )
                except (ValueError, TypeError) as error:
                    raise HewerError(f"Minari refuses {name!r}; a new id is like hewer/treechop-v0 ({error})") from None
        if space != made.observation_space:
            raise HewerError(f"{path} and the episodes before it differ in having a HUD; export them apart")
        made.update_dataset_from_buffer([episode])
    if made is None:
        raise HewerError("the dataset has no ticks")
    return Path(made.spec.data_path).parent


def write_lossless(path: Path, frames: np.ndarray) -> None:
    with files.atomic(path) as partial, av.open(str(partial), "w") as video:
        stream: Any = video.add_stream("ffv1", rate=20)
        stream.height, stream.width, stream.pix_fmt = *frames.shape[1:3], "bgr0"
        for frame in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        video.mux(stream.encode())


def import_minari(name: str, out: Path, progress: Progress) -> int:
    """A local dataset whose observations are frames or hold `pov`, with actions in one of Hewer's formats."""
    try:
        source = _minari().load_dataset(name)
    except FileNotFoundError:
        raise HewerError(f"Minari has no local dataset {name!r}; `minari list local` shows those it has") from None
    codec, space = codec_of(source.action_space, (COMMAND, VERSION_1_COMMAND)), source.observation_space
    frames = space.get("pov") if isinstance(space, spaces.Dict) else space
    if frames is None or frames.dtype != np.uint8 or (frames.shape or ())[2:] != (3,):
        raise HewerError(f"{name} has no RGB frames: its observations must be such, or hold them as pov")
    hud_keys = observation_space("pixels", (1, 1)).keys() - {"pov"}
    for n, episode in enumerate(source):
        progress("episodes", n, len(source))
        seen = (
            upgraded_hud(episode.observations)
            if isinstance(episode.observations, dict)
            else {"pov": episode.observations}
        )
        given, ticks = episode.actions, range(len(episode.rewards))
        each = ({key: rows[t] for key, rows in given.items()} if isinstance(given, dict) else given[t] for t in ticks)
        (stored,) = source.storage.get_episode_metadata([episode.id])
        ours = json.loads((stored.get("options") or {}).get("hewer", '{"labels": "true"}'))
        clip = out / f"episode-{episode.id:06}{CLIP}"
        write_lossless(clip.with_suffix(".mkv"), np.asarray(seen["pov"])[: len(ticks)])
        hud = {key: seen[key][: len(ticks)] for key in hud_keys} if hud_keys <= seen.keys() else None
        write_clip(clip, clip.with_suffix(".mkv"), np.array([as_action(codec, one) for one in each]), ours, hud)
    return len(source)
