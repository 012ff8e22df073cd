"""Gives video the actions that an inverse dynamics model infers."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee
from pathlib import Path

import numpy as np
import torch

from hewer.core.action import BUTTONS, Action
from hewer.core.codecs import CAMERA_DEGREES
from hewer.core.errors import HewerError
from hewer.core.provenance import digest_of
from hewer.envs.backends.frames import fitted
from hewer.eval.episodes import Progress
from hewer.policies.visual.checkpoint import read_network
from hewer.policies.visual.idm import SIDE, InverseModel
from hewer.runtime.device import best_device
from hewer.storage import files
from hewer.train.data.dataset import CLIP, CLIP_VERSION, Obs, video_frames, write_clip

_BLOCK = 64
_VIDEOS = (".mp4", ".mkv", ".webm", ".mov", ".avi")


def load_model(path: str | Path) -> InverseModel:
    """The inverse dynamics model in a file or a training folder."""
    tensors, card = read_network(path, "idm")
    try:
        model = InverseModel(card["width"], card.get("flow", False))
        model.load_state_dict(tensors)
    except (KeyError, TypeError, RuntimeError):
        raise HewerError(f"{path} is a damaged idm: its weights do not fit its shape") from None
    return model.to(best_device()).eval()


def _turns(model: InverseModel, logits: torch.Tensor) -> np.ndarray:
    """The bin nearest to the expected turn, which errs least. A model without `flow` has always given the median."""
    chances = logits.softmax(-1).cpu().numpy()
    if model.flow:
        return CAMERA_DEGREES[np.abs((chances @ CAMERA_DEGREES)[..., None] - CAMERA_DEGREES).argmin(-1)]
    return CAMERA_DEGREES[(chances.cumsum(-1) < 0.5).sum(-1)]


def infer(model: InverseModel, frames: Iterable[np.ndarray]) -> Iterator[Action]:
    """An action for each frame but the last. Blocks overlap, so the labels do not depend on where they are cut."""
    frames = iter(frames)
    done = 0
    held: deque[np.ndarray] = deque(maxlen=_BLOCK + 2 * model.margin + 1)
    while True:
        fresh = [fitted(frame, (SIDE, SIDE)) for frame in islice(frames, _BLOCK)]
        done -= max(len(held) + len(fresh) - (held.maxlen or 0), 0)
        held.extend(fresh)
        end = len(held) - 1 - (model.margin if len(fresh) == _BLOCK else 0)
        if end > done:
            with torch.no_grad():
                keys, camera = model(torch.tensor(np.array(held)[None], device=model.head.weight.device))
            buttons = (keys[0, done:end] > 0).cpu().numpy() @ (1 << np.arange(len(BUTTONS)))
            turns = _turns(model, camera[0, done:end])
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


def _videos_in(source: Path) -> list[Path]:
    if source.is_dir():
        return sorted(path for path in source.rglob("*") if path.suffix.lower() in _VIDEOS and path.is_file())
    if not source.is_file():
        raise HewerError(f"there is no video {source}")
    return [source]


def _check_existing(clip: Path, video: Path, model_digest: str) -> None:
    """Refuse to pass a clip off as the one that this model would make of this video."""
    about = files.unpack("clip", CLIP_VERSION, clip.read_bytes())[0]
    # The first release kept no digests, so its clips can be told only by the video that they name.
    same_video = (clip.parent / about.get("video", "")).resolve() == video.resolve()
    if "video_digest" in about:
        same_video = about["video_digest"] == digest_of(video)
    if not same_video:
        raise HewerError(f"{clip} was made with another video; give another --out, or delete that clip")
    if about.get("model_digest") != model_digest:
        raise HewerError(f"{clip} may have been made with another model; give another --out, or delete that clip")


def label_videos(model_path: Path, sources: Sequence[Path], out: Path, progress: Progress) -> list[Path]:
    """Write a clip of inferred actions for each video. A clip that is already in `out` is never written again.

    Args:
        model_path: What `hewer train idm` wrote.
        sources: Videos, or folders of them.
        out: The folder for the clips.
        progress: Called as `progress(what, done, total)`.

    Returns:
        The clips.

    Raises:
        HewerError: If a clip in `out` was made from another video of that name, or by another model.
    """
    videos = [video for source in sources for video in _videos_in(source)]
    if not videos:
        raise HewerError(f"there is no video in {sources[0]}")
    if len({video.name.casefold() for video in videos}) < len(videos):
        raise HewerError("two of the videos have the same name")
    clips = {video: out / f"{video.name}{CLIP}" for video in videos}
    model = load_model(model_path)
    model_digest = _digest(model)
    for video, clip in clips.items():
        if clip.exists():
            _check_existing(clip, video, model_digest)
    for n, (video, clip) in enumerate(clips.items()):
        progress("videos", n, len(videos))
        if not clip.exists():
            actions = np.fromiter(infer(model, video_frames(video)), np.dtype((np.float64, 6)))
            write_clip(clip, video, actions, {"labels": "inferred", "model_digest": model_digest})
    return list(clips.values())
