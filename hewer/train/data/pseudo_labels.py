"""Gives video the actions that an inverse dynamics model infers."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, tee
from pathlib import Path

import numpy as np
import torch

from hewer.core.action import BUTTONS, Action
from hewer.core.codecs import CAMERA_DEGREES
from hewer.core.errors import HewerError
from hewer.core.provenance import digest_of
from hewer.envs.backends.frames import fitted
from hewer.policies.visual.checkpoint import read_network
from hewer.policies.visual.idm import MARGIN, SIDE, InverseModel
from hewer.storage import files
from hewer.train.checkpoint import device
from hewer.train.data.dataset import CLIP, CLIP_VERSION, Obs, video_frames, write_clip

_BLOCK = 64
_VIDEOS = (".mp4", ".mkv", ".webm", ".mov", ".avi")


def load_model(path: str | Path) -> InverseModel:
    tensors, card = read_network(path, "idm")
    try:
        model = InverseModel(card["width"])
        model.load_state_dict(tensors)
    except (KeyError, TypeError, RuntimeError):
        raise HewerError(f"{path} is a damaged idm: its weights do not fit its shape") from None
    return model.to(device()).eval()


def infer(model: InverseModel, frames: Iterable[np.ndarray]) -> Iterator[Action]:
    """An action for each frame but the last. Blocks overlap, so the labels do not depend on where they are cut."""
    frames, done = iter(frames), 0
    held: deque[np.ndarray] = deque(maxlen=_BLOCK + 2 * MARGIN + 1)
    while True:
        fresh = [fitted(frame, (SIDE, SIDE)) for frame in islice(frames, _BLOCK)]
        done -= max(len(held) + len(fresh) - (held.maxlen or 0), 0)
        held.extend(fresh)
        end = len(held) - 1 - (MARGIN if len(fresh) == _BLOCK else 0)
        if end > done:
            with torch.no_grad():
                keys, camera = model(torch.tensor(np.array(held)[None], device=model.head.weight.device))
            buttons = (keys[0, done:end] > 0).cpu().numpy() @ (1 << np.arange(len(BUTTONS)))
            turns = CAMERA_DEGREES[(camera[0, done:end].softmax(-1).cumsum(-1) < 0.5).sum(-1).cpu().numpy()]  # medians
            yield from (Action(pressed, *turn) for pressed, turn in zip(buttons.tolist(), turns.tolist(), strict=True))
            done = end
        if len(fresh) < _BLOCK:
            return


def relabelled(model: InverseModel, ticks: Iterable[tuple[Obs, Action]]) -> Iterator[tuple[Obs, Action]]:
    """The keys and the camera are inferred. Inventory commands are kept, as no policy learns them."""
    kept, watched = tee(ticks)
    for guess, (obs, action) in zip(infer(model, (obs["pov"] for obs, _ in watched)), kept, strict=False):
        yield obs, Action(*guess[:3], *action[3:])


def _digest(model: InverseModel) -> str:
    weights = b"".join(tensor.cpu().numpy().tobytes() for _, tensor in sorted(model.state_dict().items()))
    return hashlib.sha256(weights).hexdigest()[:12]


def label_videos(model_path: Path, sources: Sequence[Path], out: Path, progress: Callable[..., None]) -> list[Path]:
    """Writes a clip for each video, or for each in a folder. One that is already in `out` is left as it is.

    Raises:
        HewerError: A clip in `out` was made from another video of that name, or by another model.
    """
    videos = [
        video
        for source in sources
        for video in (
            sorted(p for p in source.rglob("*") if p.suffix.lower() in _VIDEOS) if source.is_dir() else [source]
        )
    ]
    clips = [out / f"{video.name}{CLIP}" for video in videos]
    if not videos or len(set(clips)) < len(clips):
        raise HewerError("two of the videos have the same name" if videos else f"there is no video in {sources[0]}")
    model = load_model(model_path)
    labeller = _digest(model)
    for n, (video, clip) in enumerate(zip(videos, clips, strict=True)):
        progress("videos", n, len(videos))
        if not video.is_file():
            raise HewerError(f"there is no video {video}")
        if not clip.exists():
            actions = np.fromiter(infer(model, video_frames(video)), np.dtype((np.float64, 6)))
            write_clip(clip, video, actions, {"labels": "inferred", "model_digest": labeller})
            continue
        about = files.unpack("clip", CLIP_VERSION, clip.read_bytes())[0]
        for part, digest in (("video", digest_of(video)), ("model", labeller)):
            if about.get(f"{part}_digest", digest) != digest:
                raise HewerError(f"{clip} was made with another {part}; give another --out, or delete that clip")
    return clips
