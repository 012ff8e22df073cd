"""Finding a place to stand from which one cell can be worked, and getting there."""

import itertools
import math
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace

from hewer.core.action import NOOP
from hewer.core.blocks import AIR, FLUID, NAMES, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell, Vec
from hewer.core.observation import SIDEWAYS, VERTICAL
from hewer.core.percept import flat_distance
from hewer.core.rules import EYE
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.avoid_players import crowded, others
from hewer.policies.scripted.navigation.move_costs import FLOOR, OPEN
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import journeys

Suits = Callable[[Cell], bool]
"""Whether the work can be done by a player who stands in a cell."""
_ARM = 4.2
"""The reach to count on, from a place that the player will not stand in exactly."""
_LANDING = 12
"""The ticks that a jump takes."""
_COURTESY = 40
"""The most ticks to wait for another player to move first."""
_ON_THE_GROUND = 40
_IN_THE_AIR = astar.MAX_TARGETS - _ON_THE_GROUND
_AROUND = tuple(itertools.product(range(-4, 5), range(-5, 4), range(-4, 5)))


def eye_at(spot: Cell) -> Vec:
    """The camera of a player who stands in the middle of a cell."""
    return spot[0] + 0.5, spot[1] + EYE, spot[2] + 0.5


def in_view(body: Body, spot: Cell, cell: Cell, face: int = -1) -> bool:
    """Whether a block, or one face of it, is in reach and in plain view from a place to stand."""
    hidden, point, _ = body.map.aim(eye_at(spot), cell, face)
    return not hidden and math.dist(eye_at(spot), point) <= _ARM


def get_sight(body: Body, cell: Cell) -> Routine[None]:
    """Come near to a cell, and then nearer until it shows.

    Raises:
        Stuck: If there is no way to where it would.
    """
    point = at_cell(cell)

    def known() -> bool:
        return body.map.at(*cell) != UNKNOWN

    if flat_distance(point, body.now.pos) > SIDEWAYS - 2:
        yield from travel(body, Destination(astar.FLAT, [point], 10))
    for radius in (6, 3, 1.5):
        if known() or (abs(cell[1] - body.cell[1]) <= VERTICAL and (yield from body.inspect(cell))):
            return
        if journeys.lies_buried(body, point):
            goal = Destination(astar.NEAR, [point], radius, tunnel=True, greed=30, hope=0)
        elif cell[1] > body.cell[1] + VERTICAL:
            goal = Destination(astar.NEAR, [point], radius, greed=20, climb=True, hope=0)
        else:
            goal = Destination(astar.NEAR, [point], radius)
        yield from travel(body, goal, known)
    yield from body.inspect(cell)


def _standpoints(body: Body, cell: Cell, suits: Suits, tried: Collection[Cell]) -> tuple[list[Cell], list[Cell]]:
    """The nearest places that suit: those that have a floor, and those that scaffolding would have to give one."""
    at = body.map.at
    here = body.cell
    around = [(cell[0] + dx, cell[1] + dy, cell[2] + dz) for dx, dy, dz in _AROUND]
    floored: list[Cell] = []
    aloft: list[Cell] = []
    for spot in sorted(around, key=lambda spot: math.dist(spot, here) + math.dist(spot, cell)):
        x, y, z = spot
        below, feet, head = at(x, y - 1, z), at(x, y, z), at(x, y + 1, z)
        if spot in tried or FLUID[head] or not all(OPEN[state] or state == UNKNOWN for state in (feet, head)):
            continue
        if FLOOR[below] and AIR in (feet, head) and len(floored) < _ON_THE_GROUND and suits(spot):
            floored.append(spot)
        elif below == feet == AIR and len(aloft) < _IN_THE_AIR and suits(spot):
            aloft.append(spot)
    return floored, aloft


def _touching(body: Body, cell: Cell) -> list[Cell]:
    """The places in which a player would touch a face of a cell, were they dug out."""
    x, y, z = cell
    spots = [(x + dx, y + dy, z + dz) for dy in (0, -1) for dx, dz in SIDES]
    if SOLID[body.map.at(x, y - 1, z)]:
        spots.append((x, y + 1, z))
    return [*spots, (x, y - 2, z)]


def take_stand(body: Body, cell: Cell, suits: Suits, tried: set[Cell]) -> Routine[None]:
    """Go to a place that suits and has not been tried, and add it to those tried.

    If no such place is known, it makes a way up to the cell, and the place where that ends may not suit.

    Raises:
        Stuck: If there is no way.
    """
    for _ in range(_LANDING):
        if not body.supported:
            yield NOOP
    if body.cell in tried or not body.supported or not suits(body.cell):
        floored, aloft = _standpoints(body, cell, suits, tried)
        if body.now.masked and not floored:
            yield from _look_about(body, cell)
            floored, aloft = _standpoints(body, cell, suits, tried)
        high = cell[1] > body.cell[1] + 1 and flat_distance(cell, body.cell) < 6
        can_build = body.map.limits.builds and bool(body.spare_blocks())
        if aloft and not (floored or can_build):
            means = "no block can be spared for it" if body.map.limits.builds else "nothing may be placed"
            raise Stuck(f"unreachable: it takes scaffolding to reach it, and {means}")
        bridge_ends = []
        if floored and not (high and can_build):
            bridge_ends = aloft if can_build else []
            aloft = []  # across a gap, firm ground is better than the end of a bridge
        if floored or aloft:
            spots = [at_cell(spot) for spot in (*floored, *aloft)]
            greed = 20 if high or not floored else 6
            hope = 0 if high or not floored else 240
            goal = Destination(astar.NEAR, spots, 0.1, greed=greed, patience=400, climb=high or not floored, hope=hope)
        else:
            spots = [at_cell(spot) for spot in _touching(body, cell) if spot not in tried]
            goal = Destination(astar.NEAR, spots, 0.1, tunnel=not high, greed=22, patience=400, hope=0)
        if not spots:
            raise Stuck("it has been tried from every side")
        try:
            yield from travel(body, goal)
        except Stuck:
            if not bridge_ends:
                raise
            # There may be blocks enough to come within reach, though not to get all the way across.
            yield from travel(body, replace(goal, targets=[at_cell(spot) for spot in bridge_ends]))
    tried.add(body.cell)
    yield from body.stand_at(*at_cell(body.cell)[::2])


def _look_about(body: Body, cell: Cell) -> Routine[None]:
    """Under `visible`, get sight of the ground around a cell."""
    if flat_distance(cell, body.cell) > 5:
        with suppress(Stuck):
            yield from travel(body, Destination(astar.FLAT, [at_cell(cell)], 4, patience=300))
    yield from body.look_around(30)


def click_on(body: Body, cell: Cell, item: str | None = None) -> Routine[None]:
    """Press the use button on a block, from where it is in plain view, and with an item in hand if one is named.

    Raises:
        Stuck: If no such place can be reached.
    """
    tried: set[Cell] = set()

    def suits(spot: Cell) -> bool:
        return in_view(body, spot, cell) and not crowded(others(body), at_cell(spot), 0.8)

    for _ in range(8 if others(body) else 4):
        if body.now.aim.entity and crowded(others(body), cell):
            # Two who want one block would move off together, and be in each other's way again.
            for _ in range(body.random.randrange(_COURTESY)):
                yield NOOP
        yield from take_stand(body, cell, suits, tried)
        if not body.map.aim(body.eye, cell)[0]:
            if item:
                yield from body.hold(item)
            with suppress(Stuck):
                return (yield from hands.use_block(body, cell))
    cause = "a mob is in the way" if body.now.aim.entity else "no face of it can be brought into view"
    raise Stuck(f"could not reach the {NAMES[body.map.at(*cell)]} at {cell}: {cause}")
