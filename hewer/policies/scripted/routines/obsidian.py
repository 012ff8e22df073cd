"""Making obsidian, by running water over a lake of lava."""

from contextlib import suppress

from hewer.core import blocks
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, VARIANT
from hewer.core.geometry import Cell
from hewer.core.options import OptionFailed
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines.tunnels import prospect

_LAVA_SOURCE = blocks.any_of("lava") & (VARIANT == 0)
_SHORE = 11
_SPREAD = 25
_DRAIN = 60


def _open_lava(body: Body) -> list[Cell]:
    return [(x, y, z) for x, y, z in body.map.nearest(_LAVA_SOURCE, body.cell) if body.map.at(x, y + 1, z) == AIR]


def cast_obsidian(body: Body) -> Routine[None]:
    """Go a stretch toward lava; at its shore, pour water underfoot, and take it back once it has spread."""
    if not body.now.count("water_bucket"):
        raise OptionFailed("no obsidian is near, and making some needs a water_bucket")
    if not (lake := _open_lava(body)):
        yield from prospect(body, _SHORE, lambda: bool(_open_lava(body)))
        return
    with suppress(Stuck):
        shore = [at_cell((x, y + 1, z)) for x, y, z in lake]
        yield from travel(body, Destination(astar.NEAR, shore, 2.1, tunnel=True, greed=22))
        x, y, z = here = body.cell
        body.state = "pouring water"
        yield from body.stand_at(x + 0.5, z + 0.5)
        yield from body.hold("water_bucket")
        yield from hands.use_block(body, (x, y - 1, z))
        for _ in range(_SPREAD):
            yield NOOP
        yield from hands.use_fluid(body, here)
        for _ in range(_DRAIN):
            yield NOOP
        yield from body.look_around(40)
    for cell in lake:
        if _LAVA_SOURCE[body.map.at(*cell)]:
            body.map.ban(cell)
