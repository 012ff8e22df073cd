"""The live view, the map and the item icons."""

import io
from collections import OrderedDict
from collections.abc import Mapping
from functools import cache

import numpy as np
from PIL import Image

from hewer.core import blocks
from hewer.core.rules import HEIGHT, ITEM
from hewer.ui.dashboard.control import WorldCopy
from hewer.world.chunks.chunk_store import Key
from hewer.world.render import view
from hewer.world.render.atlas import atlas
from hewer.world.render.colour_frame import draw
from hewer.world.render.tiles import AS_CUBE, FRONT, ICONS, TEXELS, TOP
from hewer.world.worlds import Worlds

VIEW_SIZE = (360, 640)
_BEHIND = 4.0
_CHUNKS_KEPT = 4096
_MAP_CHUNKS = 64
_ON_THE_MAP = blocks.SOLID | (blocks.FLUID > 0) | blocks.any_of("wheat", "snow")


def _encoded(pixels: np.ndarray, kind: str, **settings: int) -> bytes:
    Image.fromarray(pixels).save(buffer := io.BytesIO(), kind, **settings)
    return buffer.getvalue()


def _tiles() -> np.ndarray:
    return atlas().reshape(-1, TEXELS, 4)


def prepare() -> None:
    """Before a run begins: compiling on the painter's thread would hold the world up."""
    draw.prepare()  # type: ignore[attr-defined]
    atlas()


def jpeg_of(world: WorldCopy, third_person: bool) -> bytes:
    behind = _BEHIND if third_person else 0.0
    return _encoded(view(world.record, world.player, VIEW_SIZE, behind), "JPEG", quality=85)


@cache
def icon_of(item: str) -> bytes:
    cube = int(AS_CUBE[ITEM[item]])
    return _encoded(_tiles()[4 * cube + FRONT if cube else ICONS + ITEM[item], :256].reshape(16, 16, 4), "PNG")


class MapPicture:
    """The land that has been loaded, from above, at a pixel a block."""

    def __init__(self) -> None:
        self._chunks: OrderedDict[Key, np.ndarray] = OrderedDict()
        self._colours = _tiles()[TOP : 4 * 256 : 4, -1, :3].astype(np.float32)

    def _surface(self, cells: np.ndarray) -> np.ndarray:
        columns = cells.reshape(HEIGHT, 256)
        level = HEIGHT - 1 - _ON_THE_MAP[columns[::-1]].argmax(0)
        heights = level.reshape(16, 16)
        slope = np.diff(heights, axis=0, prepend=heights[:1]) + np.diff(heights, axis=1, prepend=heights[:, :1])
        shade = 1 + 0.07 * slope.clip(-3, 3) + 0.006 * (heights - 66)
        pixels = np.full((16, 16, 4), 255, np.uint8)
        pixels[..., :3] = (self._colours[columns[level, np.arange(256)]].reshape(16, 16, 3) * shade[..., None]).clip(
            0, 255
        )
        return pixels

    def update(self, seats: Mapping[str, tuple[Worlds, int]]) -> None:
        for worlds, player in seats.values():
            land = worlds.lands[0]
            (x, _, z) = worlds.truth(0, player).pos
            for key, slot in land.slots.copy().items():
                # Only a chunk near a player can have changed.
                if key not in self._chunks or max(abs(16 * key[0] + 8 - x), abs(16 * key[1] + 8 - z)) < 16:
                    self._chunks[key] = self._surface(land.pool[0, slot])
                self._chunks.move_to_end(key)
        while len(self._chunks) > _CHUNKS_KEPT:
            self._chunks.popitem(last=False)

    def png(self, west: int, north: int, side: int) -> bytes:
        """A square of `side` chunks."""
        side = min(max(side, 1), _MAP_CHUNKS)
        pixels = np.zeros((side, 16, side, 16, 4), np.uint8)
        for (x, z), chunk in self._chunks.items():
            if 0 <= x - west < side and 0 <= z - north < side:
                pixels[z - north, :, x - west] = chunk
        return _encoded(pixels.reshape(16 * side, 16 * side, 4), "PNG", compress_level=1)
