"""How a world looks: its textures, palette, light and fog. A look changes colour frames, and never the game."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from hewer.core.errors import HewerError
from hewer.core.settings import between, check_settings, settings_of
from hewer.world.render import resource_pack
from hewer.world.render.art.variations import varied
from hewer.world.render.atlas import own_tiles, texels, with_smaller_sizes
from hewer.world.render.tiles import SKINS, SPRITES

LUMA = np.array([0.299, 0.587, 0.114])
ABOUT_GREY = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)
"""A quarter turn of the colour wheel."""
NAMED: dict[str, dict[str, Any]] = {"plain": {}, "grey": {"saturation": 0}, "random": {"variations": 32}}


@dataclass(frozen=True)
class Look:
    """The settings of a look. The defaults are Hewer's own art, as it is.

    Args:
        pack: A folder with a resource pack, whose textures replace Hewer's own.
        textures: Above 0, the number of a variation, in which each material has another pattern and tint.
        hue: Degrees by which every colour is turned, the sky's too.
        saturation: A multiplier of how strong the colours are. At 0 the world is grey.
        light: A multiplier of the light.
        fog: A multiplier of the distance at which fog hides the world.
        variations: Above 0, each episode draws its textures and palette from so many, with a light and fog of its own.
    """

    pack: Path | None = None
    textures: Annotated[int, between(0, 1_000_000)] = 0
    hue: Annotated[float, between(-360, 360)] = 0.0
    saturation: Annotated[float, between(0, 2)] = 1.0
    light: Annotated[float, between(0.1, 1.5)] = 1.0
    fog: Annotated[float, between(0.1, 1)] = 1.0
    variations: Annotated[int, between(0, 1_000_000)] = 0

    def for_seed(self, seed: int) -> "Look":
        """The look of the episode that has this world seed. It is this one, unless there are `variations`."""
        if not self.variations:
            return self
        episode = random.Random(f"episode {seed}")
        number = self.textures + 1 + episode.randrange(self.variations)
        # The palette is baked into the textures, so it goes with their number.
        palette = random.Random(f"palette {number}")
        return replace(
            self,
            textures=number,
            hue=round((self.hue + palette.uniform(-180, 180) * palette.random() + 180) % 360 - 180, 1),
            saturation=round(min(self.saturation * palette.triangular(0, 1.5, 1), 2), 2),
            light=round(min(max(self.light * episode.triangular(0.5, 1.3, 1), 0.1), 1.5), 2),
            fog=round(max(self.fog * episode.triangular(0.4, 1, 1), 0.1), 2),
            variations=0,
        )

    @property
    def colour_matrix(self) -> np.ndarray:
        """The palette, as a matrix that takes a column of red, green and blue to its new colour. Greys stay."""
        return _colour_matrix(self.hue, self.saturation)

    def texels(self) -> np.ndarray:
        """The atlas with this look's textures and palette, as `atlas.texels` lays it out. Equal looks share one."""
        if (self.pack, self.textures, self.hue, self.saturation) == (None, 0, 0, 1):
            return texels()
        return _bake(self.pack, self.textures, self.hue, self.saturation)

    def files(self) -> list[Path]:
        """The files that it is read from, for a run's fingerprint."""
        return resource_pack.files_used(self.pack) if self.pack else []

    def settings(self) -> dict[str, Any]:
        """What `read_look` would make it from, as plain JSON without the defaults."""
        changed = {key: value for key, value in asdict(self).items() if value != settings_of(Look)[key].default}
        return changed | ({"pack": str(self.pack)} if self.pack else {})


def _colour_matrix(hue: float, saturation: float) -> np.ndarray:
    if hue == 0 and saturation == 1:
        return np.eye(3)
    grey = np.tile(LUMA, (3, 1))
    turn = math.cos(math.radians(hue)) * np.eye(3) + math.sin(math.radians(hue)) * ABOUT_GREY
    return grey + saturation * (np.eye(3) - grey) @ turn


@lru_cache(maxsize=64)  # 2 MB each
def _bake(pack: Path | None, textures: int, hue: float, saturation: float) -> np.ndarray:
    tiles = np.array(resource_pack.load(pack) if pack else own_tiles())
    if textures:
        tiles = varied(tiles, textures)
    matrix = _colour_matrix(hue, saturation).astype(np.float32)
    for part in (tiles[:SPRITES], tiles[SKINS:]):  # the gauges and digits of the HUD keep their colours
        part[..., :3] = part[..., :3] @ matrix.T
    return with_smaller_sizes(tiles).ravel().view(np.int32)


def read_look(spec: Any) -> Look:
    """A look from None, a name in `NAMED`, a pack's folder, a mapping of its settings, or a `Look`.

    Raises:
        HewerError: If a setting will not do, or the pack cannot be read.
    """
    if spec is None:
        return Look()
    if isinstance(spec, Look):
        spec = spec.settings()
    elif isinstance(spec, str) and spec.strip().lower() in NAMED:
        spec = NAMED[spec.strip().lower()]
    elif isinstance(spec, str | Path):
        if not Path(spec).expanduser().exists():
            raise HewerError(f"look must be {', '.join(NAMED)} or a pack's folder, and there is no {str(spec)!r:.80}")
        spec = {"pack": spec}
    if not isinstance(spec, Mapping):
        raise HewerError(f"look must be a name, a folder or 'key: value' lines, not {spec!r:.40}")
    look = Look(**check_settings(settings_of(Look), spec, "a look"))
    if look.pack:
        folder = look.pack.expanduser().resolve()
        resource_pack.load(folder)
        look = replace(look, pack=folder)
    return look


def read_looks(spec: Any, worlds: int) -> list[Look]:
    """A look for each world, from one for all of them, or from a list that they take in turn.

    Raises:
        HewerError: As `read_look` does, or if the list is empty or longer than the batch.
    """
    if isinstance(spec, str) or not isinstance(spec, Sequence):
        return [read_look(spec)] * worlds
    if not 1 <= len(spec) <= worlds:
        raise HewerError(f"look lists {len(spec)} looks for {worlds} world{'s' if worlds > 1 else ''}")
    looks = [read_look(one) for one in spec]
    return [looks[i % len(looks)] for i in range(worlds)]
