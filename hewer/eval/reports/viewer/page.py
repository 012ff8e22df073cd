"""Packs the viewer and its episodes into a page. Each episode is compressed on its own, and unpacked when opened."""

import base64
import gzip
import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from hewer.eval.reports.video import FPS
from hewer.eval.reports.viewer.details import Details
from hewer.eval.reports.viewer.episodes import ShownEpisode

MAX_PACKED = 30_000_000
"""The characters of episodes that a page holds, after which it leaves out their prompts."""
_SCRIPTS = ("common.js", "episode_list.js", "screen.js", "checklist.js", "timeline.js", "decisions.js", "stage.js")


def _asset(name: str) -> str:
    # A browser hashes a script with its line ends as \n, which is also how this reads them.
    return files(__package__).joinpath(name).read_text("utf-8")


def _finite(value: Any) -> Any:
    """JSON as Python writes it may hold NaN, which a browser refuses."""
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _compressed(value: Any) -> bytes:
    try:
        text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    except ValueError:
        text = json.dumps(_finite(value))
    return gzip.compress(text.encode(), compresslevel=6, mtime=0)


def _block(name: str, data: bytes) -> str:
    """As base64, no text from a run can be taken for markup."""
    return f'<script type="application/octet-stream" id="{name}">{base64.b64encode(data).decode()}</script>\n'


def in_listed_order(episodes: Sequence[ShownEpisode]) -> list[int]:
    """The episodes' places: failures by cause, the commonest first, then those not judged, and then those won."""
    sizes = Counter((episode.won, episode.group) for episode in episodes)

    def rank(place: int) -> tuple[int, int, str]:
        episode = episodes[place]
        return (False, None, True).index(episode.won), -sizes[episode.won, episode.group], episode.group

    return sorted(range(len(episodes)), key=rank)


class Viewer:
    """The parts of a page. Give it to a template that extends `base.html`, as `viewer`, and place its `markup`.

    Args:
        episodes: Those of one world appear side by side in this order.
        folder: Where the page will be, which videos that are not embedded must be inside.
        most_panes: How many episodes of a world are shown at first.
    """

    def __init__(self, episodes: Sequence[ShownEpisode], folder: Path, most_panes: int = 4) -> None:
        self._episodes = episodes
        self._folder = folder
        self._most_panes = most_panes
        script = '"use strict";\n' + "\n".join(map(_asset, _SCRIPTS))
        self.script_hash = f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"
        self.style = Markup(_asset("viewer.css"))
        self.markup = Markup(_asset("viewer.html"))
        self.data = Markup("".join([*self._blocks(), f"<script>{script}</script>"]))

    def _entry(self, episode: ShownEpisode) -> dict[str, Any]:
        keys = ("key", "world", "name", "group", "won", "ticks", "progress")
        entry = {key: getattr(episode, key) for key in keys}
        entry |= {"ending": episode.ending[:500], "howToFilm": episode.how_to_film}
        if episode.video:
            address = "" if episode.embed_video else quote(episode.video.relative_to(self._folder).as_posix())
            entry["video"] = {"address": address, "heldFrames": FPS if episode.holds_ending else 0}
        return entry

    def _blocks(self) -> Iterator[str]:
        episodes = self._episodes
        order = in_listed_order(episodes)
        index = {"episodes": [*map(self._entry, episodes)], "order": order, "mostPanes": self._most_panes, "fps": FPS}
        yield _block("viewer-index", _compressed(index))
        details = Details()
        packed = 0
        for place in sorted(order, key=lambda place: episodes[place].video is None):
            episode = episodes[place]
            block = _block(f"episode-{place}", _compressed(details.of(episode, with_prompts=packed < MAX_PACKED)))
            packed += len(block)
            yield block
            if episode.video and episode.embed_video:
                yield _block(f"video-{place}", episode.video.read_bytes())
        yield _block("viewer-shared", _compressed(list(details.shared)))
