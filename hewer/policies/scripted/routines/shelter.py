"""`shelter`: dig into the ground, and close the way in."""

from contextlib import suppress

from hewer.core import action as keys
from hewer.core import blueprints
from hewer.core.action import NOOP
from hewer.core.blocks import SIDES, SOLID, UNKNOWN
from hewer.core.options import OptionFailed, Shelter
from hewer.core.options.shelter import walls_of
from hewer.core.rules import members
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import journeys
from hewer.policies.scripted.routines.build import masonry
from hewer.policies.scripted.routines.tunnels import burrow, gaps


def _stopgap(body: Body) -> Routine[str]:
    """Anything that will close a gap and not fall: masonry, sandstone made on the spot, or at worst a log."""
    for _ in range(12):
        if not any(map(body.now.count, blueprints.MASONRY)):
            yield NOOP  # the last block dug may not have been picked up yet
    if not any(map(body.now.count, blueprints.MASONRY)) and body.now.count("sand") >= 4:
        yield from body.command(keys.CRAFT, "sandstone")
    return masonry(body, *members("log"), "crafting_table")


def _wall_in(body: Body) -> Routine[None]:
    here = body.cell
    yield from body.stand_at(*at_cell(here)[::2], 0.15)
    body.state = "walling in"
    for wall in walls_of(here):
        # The contract goes by what has been seen from this very cell, so look at each wall, known or not.
        for _ in range(30):
            if body.now.block(*wall) != UNKNOWN:
                break
            yield body.face(centre(wall))
        if not SOLID[body.map.at(*wall)]:
            eaves = [(wall[0] + dx, wall[1], wall[2] + dz) for dx, dz in SIDES]
            if wall[1] == here[1] + 2 and not any(SOLID[body.map.at(*eave)] for eave in eaves):
                yield from hands.place(body, eaves[0], (yield from _stopgap(body)))  # a roof needs something to hang on
            yield from hands.place(body, wall, (yield from _stopgap(body)))


@ScriptedController.routine(Shelter)
def shelter(body: Body, _: Shelter) -> Routine[None]:
    """Burrow, close the gaps, and wait.

    Where digging is forbidden it moves on first, since walls built there could not be taken down again.
    """
    reason = ""
    for _attempt in range(5):
        try:
            if gaps(body, body.cell, unseen=True):
                yield from journeys.leave_protected_ground(body)
                while body.now.in_water:
                    yield from journeys.wander(body, lambda: body.now.y >= 64)
                yield from burrow(body)
            yield from _wall_in(body)
            here = body.cell
            walls = walls_of(body.cell)
            body.state = "sheltering"
            while body.now.cell == here and (body.now.tick % 20 or all(SOLID[body.map.at(*wall)] for wall in walls)):
                yield NOOP
        except Stuck as stuck:
            reason = str(stuck)
            with suppress(Stuck):
                yield from travel(body, Destination(astar.AWAY, [body.now.pos], 6, patience=200))
        yield NOOP
    raise OptionFailed(f"could not close a shelter: {reason}")
