"""Turns a replay into an MP4 or a GIF, with the running option as a caption."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import zip_longest
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from hewer.core import rules
from hewer.core.errors import HewerError
from hewer.envs.replay import Playback, Replay
from hewer.eval.config import Video
from hewer.eval.reports.wording import game_time
from hewer.runtime.extras import needing_extra
from hewer.storage import files
from hewer.world.render import frame

FPS = 20
MAX_GIF_PIXELS = 400_000_000
"""A GIF's frames are all held in memory while it is written."""

Progress = Callable[[int, int], None]
"""Called with how many are done, and of how many."""


_font = cache(ImageFont.load_default)


def _status(playback: Playback, tick: int, speed: int) -> str:
    mission, truth = playback.replay.mission, playback.truth
    parts = [f"{name} {rules.count(truth.inventory, name)}/{wanted}" for name, wanted in mission.items.items()]
    if mission.target:
        place = "home" if mission.target == mission.home else "target"
        parts.append(f"{place} {math.dist(truth.pos, mission.target):.0f} m")
    return "   ".join([*parts, game_time(tick), f"{speed}x"])


def caption(image: Image.Image, lines: Iterable[str]) -> Image.Image:
    """Write on the top left of a frame."""
    line, pen = max(image.height // 20, 11), ImageDraw.Draw(image, "RGBA")
    for row, text in enumerate(re.sub(r"[^\S ]", " ", text[:200]) for text in lines if text):
        top, margin = row * (line * 3 // 2), line // 3
        right = pen.textlength(text, _font(line)) + 2 * margin
        pen.rectangle((0, top, right, top + line * 3 // 2 - 1), (0, 0, 0, 150))
        pen.text((margin, top + line // 8), text, "white", _font(line))
    return image


def _frames(
    playback: Playback, size: tuple[int, int], speed: int, progress: Progress, title: str = ""
) -> Iterator[Image.Image]:
    replay, ticks = playback.replay, len(playback.replay.actions)
    look = replay.make_look()
    for tick in playback:
        if tick % speed and tick < ticks:
            continue
        doing = playback.caption if tick < ticks else str(replay.info.get("stop_reason") or playback.caption)
        image = Image.fromarray(frame(playback.worlds, 0, 0, size, look))
        caption(image, (title, doing, _status(playback, tick, speed)))
        progress(tick, ticks)
        if tick == ticks and not replay.snapshots and (warning := playback.warning()):
            raise HewerError(warning)  # before any file is replaced
        yield from [image] * (FPS if tick == ticks else 1)  # hold the ending long enough to read


def _write_mp4(path: Path, frames: Iterable[Image.Image], size: tuple[int, int]) -> None:
    with needing_extra("video"):
        import av

    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        # A key frame every two seconds lets the viewer show any moment at once.
        stream = container.add_stream("libx264", FPS, {"crf": "25", "preset": "veryfast", "g": str(2 * FPS)})
        stream.height, stream.width = (side + side % 2 for side in size)  # H.264 takes no odd side
        for image in frames:
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())


def _write_gif(path: Path, frames: Iterable[Image.Image], size: tuple[int, int]) -> None:
    reduced = (image.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE) for image in frames)
    next(reduced).save(path, save_all=True, append_images=reduced, duration=1000 // FPS, loop=0)


def speed_for(ticks: int, settings: Video) -> int:
    return settings.speed or max(math.ceil(ticks / (settings.seconds * FPS)), 1)


def write_frames(path: Path, frames: Iterable[Image.Image], count: int, size: tuple[int, int]) -> None:
    writers, kind = {".mp4": _write_mp4, ".gif": _write_gif}, path.suffix.lower()
    if kind not in writers:
        raise HewerError(f"a video's name ends in .mp4 or .gif, not {path.name!r}")
    if kind == ".gif" and count * math.prod(size) > MAX_GIF_PIXELS:
        raise HewerError("that GIF would be too large; raise --speed, lower --size, or write an MP4")
    with files.atomic(path) as partial:
        writers[kind](partial, frames, size)


def write_video(replay: Replay, path: Path, settings: Video, progress: Progress = lambda *_: None) -> str | None:
    """Returns a warning if the replay no longer plays as it was recorded."""
    playback, speed = Playback(replay), speed_for(len(replay.actions), settings)
    write_frames(path, _frames(playback, settings.size, speed, progress), len(replay.actions) // speed, settings.size)
    return playback.warning()


def write_side_by_side(
    replays: Mapping[str, Replay], path: Path, settings: Video, progress: Progress = lambda *_: None
) -> None:
    """Each under its title and on one clock. One that has ended keeps its last frame."""
    (height, width), longest = settings.size, max(len(replay.actions) for replay in replays.values())
    columns = len(replays) if len(replays) <= 3 else math.ceil(math.sqrt(len(replays)))
    size, speed = (height * math.ceil(len(replays) / columns), width * columns), speed_for(longest, settings)
    panes = [_frames(Playback(one), settings.size, speed, lambda *_: None, title) for title, one in replays.items()]

    def frames() -> Iterator[Image.Image]:
        sheet = Image.new("RGB", size[::-1])
        for done, images in enumerate(zip_longest(*panes)):
            for n, image in enumerate(images):
                if image:
                    sheet.paste(image, (n % columns * width, n // columns * height))
            progress(min(done * speed, longest), longest)
            yield sheet

    write_frames(path, frames(), longest // speed, size)
