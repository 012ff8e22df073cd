"""Turns a replay into an MP4 or a GIF, with the running option as a caption."""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont

from hewer.core import files, rules
from hewer.core.errors import HewerError
from hewer.envs.replay import Playback, Replay
from hewer.eval.config import Video
from hewer.world.render import frame

FPS = 20
MAX_GIF_PIXELS = 400_000_000
"""A GIF's frames are all held in memory while it is written."""

Progress = Callable[[int, int], None]
"""Called with how many are done, and of how many."""


def _status(playback: Playback, tick: int, speed: int) -> str:
    mission, truth = playback.replay.mission, playback.truth
    parts = [f"{name} {rules.count(truth.inventory, name)}/{wanted}" for name, wanted in mission.items.items()]
    if mission.target:
        place = "home" if mission.target == mission.home else "target"
        parts.append(f"{place} {math.dist(truth.pos, mission.target):.0f} m")
    return "   ".join([*parts, f"{tick // 1200}:{tick // 20 % 60:02}", f"{speed}x"])


def _frames(playback: Playback, size: tuple[int, int], speed: int, progress: Progress) -> Iterator[Image.Image]:
    replay, line = playback.replay, max(size[0] // 20, 11)
    font, ticks = ImageFont.load_default(line), len(replay.actions)
    for tick in playback:
        if tick % speed and tick < ticks:
            continue
        image = Image.fromarray(frame(playback.worlds, 0, 0, size))
        pen = ImageDraw.Draw(image, "RGBA")
        caption = playback.caption if tick < ticks else str(replay.info.get("stop_reason") or playback.caption)
        for row, text in enumerate(filter(None, (" ".join(caption[:200].split()), _status(playback, tick, speed)))):
            top, margin = row * (line * 3 // 2), line // 3
            right = pen.textlength(text, font) + 2 * margin
            pen.rectangle((0, top, right, top + line * 3 // 2 - 1), (0, 0, 0, 150))
            pen.text((margin, top + line // 8), text, "white", font)
        progress(tick, ticks)
        yield from [image] * (FPS if tick == ticks else 1)  # hold the ending long enough to read


def _write_mp4(path: Path, frames: Iterable[Image.Image], size: tuple[int, int]) -> None:
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", FPS, {"crf": "25", "preset": "veryfast"})
        stream.height, stream.width = (side + side % 2 for side in size)  # H.264 takes no odd side
        for image in frames:
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())


def _write_gif(path: Path, frames: Iterable[Image.Image], size: tuple[int, int]) -> None:
    reduced = (image.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE) for image in frames)
    next(reduced).save(path, save_all=True, append_images=reduced, duration=1000 // FPS, loop=0)


def write_video(replay: Replay, path: Path, settings: Video, progress: Progress = lambda *_: None) -> str | None:
    """Returns a warning if the replay no longer plays as it was recorded."""
    writers, kind = {".mp4": _write_mp4, ".gif": _write_gif}, path.suffix.lower()
    if kind not in writers:
        raise HewerError(f"a video's name ends in .mp4 or .gif, not {path.name!r}")
    speed = settings.speed or max(math.ceil(len(replay.actions) / (settings.seconds * FPS)), 1)
    if kind == ".gif" and len(replay.actions) // speed * math.prod(settings.size) > MAX_GIF_PIXELS:
        raise HewerError("that GIF would be too large; raise --speed, lower --size, or write an MP4")
    playback = Playback(replay)
    with files.atomic(path) as partial:
        writers[kind](partial, _frames(playback, settings.size, speed, progress), settings.size)
    return playback.warning()
