"""What a sleeping judge may watch about its player that changes with no event, packed into the bits of one number."""

import math

from hewer._jit.compiler import kernel
from hewer.core.blocks import BASE, WATER
from hewer.core.rules import EYE
from hewer.world.chunks.grid import block_in, column_of
from hewer.world.state import World

SIGNS = {
    "food": 31,
    "health": 31 << 5,
    "held": 1023 << 10,
    "biome": 63 << 20,
    "in_water": 1 << 26,
    "submerged": 1 << 27,
}
"""The bits of each, by its name in `Truth`. Health is rounded up."""


@kernel
def signs_of(w: World, p: int) -> int:
    person = w.people[p]
    body = w.bodies[p]
    column = column_of(w, math.floor(body.x), math.floor(body.z))
    biome = w.chunks[max(column >> 15, 0)].biomes[column & 255]
    in_water = int(BASE[block_in(w, column, math.floor(body.y))] == WATER)
    submerged = int(BASE[block_in(w, column, math.floor(body.y + EYE))] == WATER)
    vitals = person.food & 31 | (math.ceil(body.health) & 31) << 5
    return vitals | person.slots[person.held].item << 10 | biome << 20 | in_water << 26 | submerged << 27
