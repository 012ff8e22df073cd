"""A creeper's blast."""

import math

from hewer._jit.compiler import kernel
from hewer.core import blocks, items
from hewer.core.blocks import AIR, FLUID
from hewer.core.geometry import Vec
from hewer.core.rules import ITEM
from hewer.world.chunks.grid import block
from hewer.world.mechanics.damage import strike
from hewer.world.mechanics.entities import alive
from hewer.world.mechanics.loot import break_block
from hewer.world.mechanics.rays import in_sight
from hewer.world.rng import chance
from hewer.world.state import BY_CREEPER, NOBODY, World


def _resistance(name: str, _: int) -> float:
    hardness = blocks.PROPERTIES[name]["hardness"]
    if hardness < 0 or hardness >= 50:
        return 1200
    rocky = blocks.PROPERTIES[name]["tool"] == "pickaxe" and hardness >= 1.5 and not name.endswith(("ore", "furnace"))
    return 6 if rocky else 3 if name.endswith("planks") else hardness


_RESISTANCE = blocks.table(_resistance, float)
_HARVESTABLE = items.HARVESTS[ITEM["diamond_pickaxe"]].copy()


@kernel
def explode(w: World, centre: Vec, power: float) -> None:
    x, y, z = centre
    for n in range(w.bodies_used):
        body = w.bodies[n]
        dx, dy, dz = body.x - x, body.y - y, body.z - z
        distance = math.sqrt(dx * dx + dy * dy + dz * dz)
        if alive(body) and distance < 2 * power:
            exposed = 0.0
            for part in range(4):
                exposed += in_sight(w, (x, y + 0.1, z), (body.x, body.y + body.height * (part + 0.5) / 4, body.z)) / 4
            impact = (1 - distance / (2 * power)) * exposed
            if strike(w, body, int((impact * impact + impact) * 7 * power + 1), BY_CREEPER, dx, dz):
                body.vx += dx * impact / max(distance, 0.5)
                body.vz += dz * impact / max(distance, 0.5)
    # All rays meet the blocks as they stood, so the doomed cells are marked first and broken afterwards.
    ox, oy, oz = math.floor(x) - 8, math.floor(y) - 8, math.floor(z) - 8
    for n in range(4096):
        w.spare[n] = 0
    for n in range(4096):
        dx, dy, dz = (n & 15) - 7.5, (n >> 8) - 7.5, (n >> 4 & 15) - 7.5
        if max(abs(dx), abs(dy), abs(dz)) < 7.5:
            continue
        stride, strength, t = 0.3 / math.sqrt(dx * dx + dy * dy + dz * dz), power * (0.7 + 0.6 * chance(w)), 0.0
        while strength > 0:
            i, j, k = math.floor(x + dx * t), math.floor(y + dy * t), math.floor(z + dz * t)
            state = block(w, i, j, k)
            if state != AIR:
                strength -= (_RESISTANCE[state] + 0.3) * 0.3
                if strength > 0 and not FLUID[state]:
                    w.spare[(j - oy) << 8 | (k - oz) << 4 | (i - ox)] = 1
            strength, t = strength - 0.225, t + stride
    for n in range(4096):
        if w.spare[n]:
            i, j, k = ox + (n & 15), oy + (n >> 8), oz + (n >> 4 & 15)
            break_block(w, i, j, k, NOBODY, chance(w) < 1 / power and _HARVESTABLE[block(w, i, j, k)])
