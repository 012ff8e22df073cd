"""The image that goes with a state."""

from functools import cache

import numpy as np

from hewer.core.blocks import AIR, FIRST_ENTITY, NAMES, PROPERTIES, STATE_IDS
from hewer.core.percept import Percept
from hewer.core.rules import ENTITIES, HOSTILES

_SKY = (150, 190, 255)
_PLAIN = "#909090"
_PATTERNS = {
    "#5c4326": ("log", "farmland", "dead_bush"),
    "#b07f3c": ("chest", "crafting_table", "door", "oak_trapdoor", "ladder"),
    "#2c6420": ("leaves", "sapling", "cactus"),
    "#7cbc4c": ("grass", "fern", "sugar_cane", "carrots", "potatoes"),
    "#d4bc54": ("wheat", "hay_block", "sandstone"),
    "#2c54d4": ("water",),
    "#ff7c14": ("lava", "fire", "torch", "wall_torch"),
    "#dcecf4": ("glass", "ice", "cobweb", "white_bed"),
}
"""A colour for the textures whose rows in the rules give none."""
_MONSTER = (220, 30, 30)
_OTHER_ENTITY = (255, 170, 220)


@cache
def _palette() -> np.ndarray:
    palette = np.zeros((STATE_IDS, 3))
    for state, name in enumerate(NAMES):
        texture = PROPERTIES.get(name, {}).get("texture", {})
        usual = next((colour for colour, patterns in _PATTERNS.items() if texture.get("pattern") in patterns), _PLAIN)
        colour = texture.get("colour", usual)
        palette[state] = list(bytes.fromhex(colour[1:7]))
    for index, kind in enumerate(ENTITIES):
        palette[FIRST_ENTITY + index] = _MONSTER if kind in HOSTILES else _OTHER_ENTITY
    palette[AIR] = _SKY
    return palette


def frame_of(now: Percept) -> np.ndarray:
    """The observation's frame. `visible` has none, so there each pixel gets its block's colour, darker when far."""
    if "pov" in now.obs:
        return now.obs["pov"]
    ids = now.obs["ids"]
    light = np.where(ids == AIR, 1.0, 1.0 - 0.6 * np.sqrt(now.obs["depth"] / 255))
    return (_palette()[ids[..., 0]] * light).astype(np.uint8)
