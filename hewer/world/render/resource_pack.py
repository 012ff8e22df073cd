"""Reads a folder of PNG textures over Hewer's own. What the pack lacks keeps Hewer's art."""

import itertools
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from hewer.core.blocks import STATES
from hewer.core.errors import HewerError
from hewer.core.rules import ITEMS
from hewer.world.render import pack_names
from hewer.world.render.atlas import own_tiles
from hewer.world.render.models import SKIN_NAMES
from hewer.world.render.tiles import AS_CUBE, ICONS, SKINS

MAX_FILES = 100_000
MAX_PIXELS = 4096 * 4096
_TINTED = ("grass_block_top", "leaves", "grass", "fern", "water_still")
"""The endings of the textures that the game keeps grey, and colours by biome."""
_BLOCK_FOLDERS = ("block", "blocks")
_ITEM_FOLDERS = ("item", "items")
_OTHER_FOLDERS = {"entity", "gui", "map", "misc", "models", "painting", "particle", "trims", "__macosx"}

Pictures = dict[str, list[Path]]
"""By name, in small letters: the files that have it."""


def _find_pictures(folder: Path) -> Pictures:
    if folder.is_file():
        raise HewerError(f"a resource pack must be a folder; unpack {folder.name} first")
    if not folder.is_dir():
        raise HewerError(f"there is no resource pack at {folder}")
    paths = list(itertools.islice(folder.rglob("*"), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise HewerError(f"{folder} holds more than {MAX_FILES:,} files; name the pack's own folder")
    pictures: Pictures = {}
    for path in sorted(paths):
        inside = {part.lower() for part in path.relative_to(folder).parts}
        if path.suffix.lower() == ".png" and not inside & _OTHER_FOLDERS:
            pictures.setdefault("_".join(path.stem.lower().split()), []).append(path)
    return pictures


def _choose(pictures: Pictures, names: list[str], wrong_folders: tuple[str, ...]) -> list[Path]:
    """The layers of the first name that the pack has. A block and an item may share a name, in folders of their own."""
    for name in names:
        layers = []
        for layer in name.split("+"):
            paths = sorted(pictures.get(layer, []), key=lambda path: path.parent.name.lower() in wrong_folders)
            layers += paths[:1]
        if len(layers) == name.count("+") + 1:
            return layers
    return []


def _replacements(folder: Path) -> Iterator[tuple[int, list[Path]]]:
    """Each tile of the atlas, with the pack's layers for it, if any."""
    pictures = _find_pictures(folder)
    for face in range(4):
        for state, (block, variant) in enumerate(STATES[1:], 1):
            yield 4 * state + face, _choose(pictures, pack_names.of_block(block, variant, face), _ITEM_FOLDERS)
        for index, part in enumerate(SKIN_NAMES):
            yield SKINS + 4 * index + face, _choose(pictures, pack_names.of_mob_part(part, face), ())
    for item, name in enumerate(ITEMS):
        if item and not AS_CUBE[item]:
            yield ICONS + item, _choose(pictures, pack_names.of_item(name), _BLOCK_FOLDERS)


def _read(path: Path) -> Image.Image:
    """A picture at 16 by 16. An animation is a column of squares, of which this is the first."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            if image.width * image.height > MAX_PIXELS:
                raise HewerError(f"{path} has more than {MAX_PIXELS:,} pixels")
            first = (0, 0, image.width, min(image.width, image.height))
            return image.convert("RGBA").resize((16, 16), Image.Resampling.BOX, first)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise HewerError(f"{path} cannot be read as a PNG picture") from None


def _mean_colour(tile: np.ndarray) -> np.ndarray:
    return (tile[..., :3] * tile[..., 3:]).sum((0, 1)) / max(tile[..., 3].sum(), 1)


def _fit(picture: Image.Image, name: str, own: np.ndarray) -> np.ndarray:
    """A pack's picture as a tile. It may not change whether a block can be seen through."""
    tile = np.array(picture, np.float32)
    if name.endswith(_TINTED) and np.ptp(_mean_colour(tile)) < 8:
        tile[..., :3] *= _mean_colour(own) / max(_mean_colour(tile).mean(), 1)
    if own[..., 3].min() > 0:
        shown = tile[..., 3:] > 0
        tile[..., :3] = np.where(shown, tile[..., :3], 0.5 * _mean_colour(tile if shown.any() else own))
        tile[..., 3] = own[..., 3].min()
    else:
        tile[..., 3] = np.where(tile[..., 3] > 127, 255, 0)
    return tile


@lru_cache(maxsize=16)
def load(folder: Path) -> np.ndarray:
    """Every tile at full size, as `atlas.own_tiles` gives them, with the pack's in place of Hewer's.

    Raises:
        HewerError: If the folder is no pack, or one of its textures cannot be read.
    """
    found = {index: layers for index, layers in _replacements(folder) if layers}
    if not found:
        raise HewerError(f"{folder} has no texture that Hewer knows, such as stone.png or oak_log_top.png")
    read = {path: _read(path) for path in sorted(set(itertools.chain(*found.values())))}
    tiles = np.array(own_tiles())
    for index, (first, *others) in found.items():
        picture = read[first]
        for path in others:
            picture = Image.alpha_composite(picture, read[path])
        tiles[index] = _fit(picture, first.stem.lower(), tiles[index])
    tiles.flags.writeable = False
    return tiles


def files_used(folder: Path) -> list[Path]:
    """The files of a pack that `load` reads."""
    return sorted({path for _, layers in _replacements(folder) for path in layers})
