"""Finding, placing and opening a crafting table, a furnace or a chest."""

import math
from contextlib import suppress
from functools import partial

from hewer.core import blocks
from hewer.core.geometry import Cell
from hewer.core.options import OptionFailed
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import journeys
from hewer.policies.scripted.routines.approach import approach

_ERRAND = 64
"""The furthest, in blocks, that it goes back for a station, as after running from a monster."""


def _go_back_to(body: Body, block: str) -> Routine[Cell | None]:
    """Return to the station of a kind that was last used, or else to the nearest that this player put down."""
    own = sorted(
        (cell for cell in body.map.own_blocks if math.dist(cell, body.cell) < _ERRAND),
        key=partial(math.dist, body.cell),
    )
    known = [body.stations[block], *own] if block in body.stations else own
    cell = next((cell for cell in known if blocks.NAMES[body.map.at(*cell)] == block), None)
    if cell is None or math.dist(cell, body.cell) > _ERRAND:
        return None
    body.state = f"going back to the {block}"
    with suppress(Stuck):
        yield from approach(body, cell)
        return cell
    return None


def go_to_station(body: Body, block: str, same: bool = False) -> Routine[Cell]:
    """Stand by a crafting table, furnace or chest; with `same`, by the one last used if it can.

    Returns:
        Its cell.

    Raises:
        OptionFailed: If none is near, and none is held.
    """
    cell = (yield from _go_back_to(body, block)) if same else None
    cell = cell or (yield from _find_station(body, block)) or (yield from _go_back_to(body, block))
    if cell is None:
        raise OptionFailed(f"no {block} near, and none in the inventory")
    body.stations[block] = cell
    return cell


def _find_station(body: Body, block: str) -> Routine[Cell | None]:
    """One at hand, else one from the inventory, else one further off."""
    wanted = blocks.any_of(block)
    for looked in (False, True):
        known = body.map.nearest(
            wanted, body.cell, 16 if not body.now.count(block) else 3, 8 if not body.now.count(block) else 2
        )
        for cell in known[:2]:
            with suppress(Stuck):
                if block != "crafting_table" or math.dist(body.eye, centre(cell)) > 4.5:
                    yield from approach(body, cell)
                return cell
        if body.now.count(block):
            yield from journeys.get_ashore(body)
            body.state = f"placing the {block}"
            return (yield from hands.place_nearby(body, block))
        if not looked:
            yield from body.look_around(20)
    return None


def open_container(body: Body, cell: Cell) -> Routine[None]:
    """Open a chest or a furnace. If another player may be standing in the way, try from the other sides too."""
    for dx, dz in (*blocks.SIDES, (0, 0)):
        try:
            yield from approach(body, cell)
            return (yield from hands.use_block(body, cell))
        except Stuck:
            if not (dx or dz) or not any(seen.kind == "player" for seen in body.now.entities):
                raise
        with suppress(Stuck):
            beside = at_cell((cell[0] + dx, cell[1], cell[2] + dz))
            yield from travel(body, Destination(astar.FLAT, [beside], 0.3, patience=60))
