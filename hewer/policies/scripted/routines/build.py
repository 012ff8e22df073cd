"""`build`: a building from a blueprint."""

import math

from hewer.core import blueprints
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.options import Build, OptionFailed
from hewer.core.rules import members
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar, path_follower
from hewer.policies.scripted.navigation.aim import OUT_OF_REACH
from hewer.policies.scripted.navigation.move_costs import FLOOR, OPEN
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines.build_cells import build_cells

_ROUNDS = 4


def masonry(body: Body, *or_else: str) -> str:
    """An item held to build walls of: one of the blueprints' own, or else one of `or_else`.

    Raises:
        Stuck: If none is held.
    """
    item = next((item for item in (*blueprints.MASONRY, *or_else) if body.now.count(item)), None)
    if item is None:
        raise Stuck("no blocks to build with")
    return item


class _Site:
    """One building, and the builder's work on it."""

    def __init__(self, body: Body, blueprint: str, middle: Cell) -> None:
        self.body = body
        self.blueprint = blueprint
        self.middle = middle
        self.plan = blueprints.site(blueprint, middle)
        self.unshown = {cell for cell, part in self.plan.items() if part != "floor"}
        """The parts that the camera has yet to show. The contract goes by these, whatever the map remembers."""
        self.reason = "it does not match the blueprint"

    def _wrong(self, cell: Cell) -> bool:
        return not blueprints.SATISFIES[self.plan[cell]][self.body.map.at(*cell)]

    def _out(self, cell: Cell) -> float:
        """How far a cell is from the middle, leaving out height."""
        return math.dist(cell[::2], self.middle[::2])

    def _stand_in(self, cell: Cell) -> Routine[None]:
        yield from travel(self.body, Destination(astar.NEAR, [at_cell(cell)], 0.1))
        yield from self.body.stand_at(*at_cell(cell)[::2], 0.12)

    def _tried(self, work: Routine[None]) -> Routine[bool]:
        """Do some work, and keep the reason if it gets stuck. Returns whether it was done."""
        try:
            yield from work
        except Stuck as stuck:
            self.reason = str(stuck)
            return False
        return True

    def work(self) -> Routine[None]:
        """From the middle: clear the site, lay the floor, then raise walls and roof from the outside in."""
        body = self.body
        plan = self.plan
        upper = [cell for cell in plan if plan[cell] != "floor"]
        upper.sort(key=lambda cell: (plan[cell] in ("door", "torch"), cell[1], -self._out(cell)))
        for _ in range(_ROUNDS):
            yield from self._stand_in(self.middle)
            # It has to walk where the walls will be, and may try again what failed in the last round.
            body.map.buildings.pop(self.middle, None)
            body.map.clear_marks(body.now.pos)
            yield from self._clear()
            yield from self._lay_floor()
            body.map.buildings[self.middle] = self.blueprint
            yield from self._stand_in(self.middle)
            for cell in upper:
                body.state = "building"
                yield from self._tried(self._raise(cell))
            yield NOOP

    def _clear(self) -> Routine[None]:
        body = self.body
        body.state = "clearing the site"
        for cell in sorted(self.plan, key=lambda cell: (self._out(cell), -cell[1])):
            yield from body.inspect(cell)
            state = body.map.at(*cell)
            weed = not SOLID[state] and self.plan[cell] != "torch"
            if state not in (AIR, UNKNOWN) and (weed or self._wrong(cell)):
                yield from self._tried(hands.dig(body, cell))

    def _lay_floor(self) -> Routine[None]:
        """Outward from the middle, so that on a slope each block has the last to hang on."""
        body = self.body
        tried = set[Cell]()
        while holes := set(blueprints.holes(self.blueprint, self.middle, body.map.at)) - tried:
            body.state = "laying the floor"
            hole = min(holes, key=lambda cell: (self._out(cell), math.dist(cell, body.cell), cell))
            tried.add(hole)
            yield from self._tried(self._fill(hole))

    def _fill(self, hole: Cell) -> Routine[None]:
        body = self.body
        at = self.body.map.at
        x, y, z = hole
        edges = [(x + dx, y + 1, z + dz) for dx, dz in SIDES if FLOOR[at(x + dx, y, z + dz)]]
        edges = [edge for edge in edges if edge in self.plan]
        if not edges or hands.click_points(body, hole, body.eye, on_floor=False):
            yield from hands.place(body, hole, masonry(body))
            return
        # Over a drop, the only face to build on looks away from the floor, and shows from its very edge alone.
        edge = min(edges, key=lambda cell: (not OPEN[at(*cell)], self._out(cell)))
        yield from self._stand_in(edge)
        yield from path_follower.bridge(body, edge, (x, y + 1, z), masonry(body))

    def _uncover(self, cell: Cell) -> Routine[None]:
        """Dig away the walls that hide a cell, as the side of a hill may. They are built up again afterwards."""
        body = self.body
        for _ in range(4):
            hidden, _, blocker = body.map.aim(body.eye, cell)
            if hidden in (0, OUT_OF_REACH):
                return
            yield from hands.dig(body, blocker)

    def _look_at(self, cell: Cell) -> Routine[None]:
        body = self.body
        for attempt in range(3):
            if cell in self.unshown:
                yield from self._uncover(cell)
                point = body.map.aim(body.eye, cell, attempt=attempt)[1]
                yield from hands.point_at(body, point, lambda _: cell not in self.unshown)

    def _raise(self, cell: Cell) -> Routine[None]:
        """Make one cell above the floor match the blueprint."""
        body = self.body
        part = self.plan[cell]
        x, y, z = cell
        yield from self._look_at(cell)
        if not self._wrong(cell) or (part == "door" and self.plan[x, y - 1, z] == "door"):
            return
        if part == "air":
            yield from hands.dig(body, cell)
            return
        item = masonry(body) if part == "wall" else max(members(part), key=body.now.count)
        if not (yield from self._tried(hands.place(body, cell, item, on_floor=part != "wall"))):
            yield from self._tried(self._place_from_beside(cell, item))
            yield from self._stand_in(self.middle)
        if part == "door" and not self._wrong(cell):
            body.map.own_blocks.add((x, y + 1, z))

    def _place_from_beside(self, cell: Cell, item: str) -> Routine[None]:
        """From the middle, a roof or wall that already stands may hide every face that a block could go against."""
        room = [spot for spot, part in self.plan.items() if part in ("air", "torch") and spot[1] == self.middle[1]]
        x, y, z = spot = min(room, key=lambda spot: math.dist(spot, cell))
        yield from self._stand_in(spot)
        # The top of a wall shows only in a jump, and a jump needs a hole in the roof.
        skylight = [(x, y + 2, z)] if cell[1] == y + 2 else []
        for other in (*skylight, *self._between(cell)):
            yield from hands.dig(self.body, other)
        yield from hands.place(self.body, cell, item, on_floor=self.plan[cell] != "wall")

    def _between(self, cell: Cell) -> list[Cell]:
        """The walls that stand between a cell and the middle, on its own level."""
        x, y, z = cell
        inward = [(x + dx, y, z + dz) for dx, dz in SIDES if self._out((x + dx, y, z + dz)) < self._out(cell)]
        return [other for other in inward if self.plan.get(other) == "wall" and SOLID[self.body.map.at(*other)]]


@ScriptedController.routine(Build)
def build(body: Body, option: Build) -> Routine[None]:
    """Fill the cells, or else work on the blueprint's site, noting which of its parts the camera has shown."""
    if option.blueprint is None:
        return (yield from build_cells(body, option))
    site = _Site(body, option.blueprint, option.cell or body.cell)
    for action in site.work():
        yield action
        site.unshown = {cell for cell in site.unshown if body.now.block(*cell) == UNKNOWN}
    raise OptionFailed(f"could not finish the {option.blueprint}: {site.reason}")
