"""`build` from a list of cells: clear what is wrong, then fill them from the ground up and from the inside out."""

import math
from collections import Counter
from contextlib import suppress

from hewer.core import blocks, items
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, DOOR, FALLS, FLUID, REPLACEABLE, SIDES, UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.options import Build, OptionFailed
from hewer.core.options.building import salvage, shortfall, states_for
from hewer.core.rules import ITEM, members
from hewer.policies.furnace import most_held
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.navigation.move_costs import FLOOR, OPEN, OPENS
from hewer.policies.scripted.routines import place
from hewer.policies.scripted.routines.drops import fetch_drops
from hewer.policies.scripted.routines.scaffolding import Scaffolder, break_block
from hewer.policies.scripted.routines.standpoints import get_sight, in_view, take_stand

_ROUNDS = 3
_ROOMY = 600
"""A player who can walk to so many cells is not walled in, however far the plan stretches."""
_FROM_HERE = 24
"""How many of the nearest cells are checked for one that can be filled without a step."""


class _Site:
    """The cells of one plan, and the builder's work on them."""

    def __init__(self, body: Body, option: Build) -> None:
        self.body = body
        self.plan = option.plan
        self.job = option.job(body.now)
        self.scaffolder = Scaffolder(body, self.job)
        self.low = tuple(map(min, zip(*self.plan, strict=True)))
        self.high = tuple(map(max, zip(*self.plan, strict=True)))
        self.failures: dict[Cell, str] = {}
        """Why each cell that was tried in this round is still wrong."""
        self.confined = False
        """Whether the player had no way off the site to begin with."""

    def _wrong(self) -> dict[Cell, str]:
        at = self.body.map.at
        return {cell: block for cell, block in self.plan.items() if not states_for(block)[at(*cell)]}

    def _set_aside(self) -> None:
        """Keep what is still to be placed from going into scaffolding."""
        needed = Counter(self._wrong().values())
        self.body.materials = {item: n for block, n in needed.items() for item in members(block)}

    def _depth(self, cell: Cell) -> int:
        """How far a cell is inside the plan's outline, leaving out height. It is negative outside."""
        x, _, z = cell
        return min(x - self.low[0], self.high[0] - x, z - self.low[2], self.high[2] - z)

    def _can_leave(self, spot: Cell, filled: Cell | None) -> bool:
        """Whether a player could walk off the site from a spot, with one more cell filled and no scaffolding up."""
        at = self.body.map.at

        def free(x: int, y: int, z: int) -> bool:
            state = at(x, y, z)
            if (x, y, z) == filled:
                return False
            unseen = state == UNKNOWN and y >= self.low[1]
            return bool(OPEN[state] or OPENS[state] or unseen) or (x, y, z) in self.job.scaffolding

        seen = set[Cell]()
        todo = [spot]
        while todo and len(seen) < _ROOMY:
            x, y, z = todo.pop()
            while y >= self.low[1] and free(x, y - 1, z):
                y -= 1
            if self._depth((x, y, z)) < 0:
                return True
            if (x, y, z) in seen:
                continue
            seen.add((x, y, z))
            for i, k in ((x + dx, z + dz) for dx, dz in SIDES):
                step = (i, y, k) == filled or FLOOR[at(i, y, k)]
                if free(i, y + 1, k) and free(i, y, k):
                    todo.append((i, y, k))
                elif step and free(i, y + 1, k) and free(i, y + 2, k) and free(x, y + 2, z):
                    todo.append((i, y + 1, k))
        return bool(todo)

    def _may_stand(self, spot: Cell, cell: Cell, item: str) -> bool:
        """Whether filling a cell from a spot would leave the player a way out."""
        state = items.PLACES[ITEM[item]]
        if self.confined or self._depth(spot) < 0 or OPEN[state] or OPENS[state]:
            return True
        # A fence is too high to step onto, and so closes the cell above it too.
        return self._can_leave(spot, cell if FLOOR[state] else (cell[0], cell[1] + 1, cell[2]))

    def _survey(self) -> Routine[None]:
        """Come to the site, and look at each cell that has not been shown to be right."""
        body = self.body
        nearest = min(self.plan, key=lambda cell: math.dist(cell, body.cell))
        yield from get_sight(body, nearest)
        for cell in self.plan:
            yield from body.inspect(cell)
            if body.now.masked and cell in self.job.unproven and states_for(self.plan[cell])[body.map.at(*cell)]:
                yield from hands.point_at(body, centre(cell), lambda _: cell not in self.job.unproven)  # noqa: B023

    def _clear(self) -> Routine[None]:
        """From the top down, dig out what stands where it should not."""
        body = self.body
        at = body.map.at

        def in_the_way(cell: Cell, block: str) -> bool:
            state = at(*cell)
            return state != AIR if block == "air" else state != UNKNOWN and not REPLACEABLE[state]

        while todo := [c for c, block in self._wrong().items() if c not in self.failures and in_the_way(c, block)]:
            cell = min(todo, key=lambda cell: (-cell[1], math.dist(cell, body.cell)))
            body.state = "clearing the site"
            if not in_view(body, body.cell, cell):
                yield from self.scaffolder.take_down()
            try:
                yield from get_sight(body, cell)
                if FLUID[at(*cell)]:
                    raise Stuck(f"there is {blocks.NAMES[at(*cell)]} at {cell}, which cannot be dug")
                if at(*cell) != AIR:
                    yield from self._take_out(cell)
            except Stuck as stuck:
                self.failures[cell] = str(stuck)
            yield NOOP

    def _take_out(self, cell: Cell) -> Routine[None]:
        """Dig out a block, and pick it up if the rest of the plan cannot do without it."""
        body = self.body
        item = salvage(body.now, body.map.at(*cell))
        yield from break_block(body, cell)
        wanted = {other: block for other, block in self._wrong().items() if item in members(block)}
        if item and shortfall(body.now, wanted):
            yield from fetch_drops(body, cell, item)

    def _is_ready(self, cell: Cell, item: str) -> bool:
        """Whether a block would stay in a cell now."""
        x, y, z = cell
        if FALLS[items.PLACES[ITEM[item]]] and REPLACEABLE[self.body.map.at(x, y - 1, z)]:
            return False
        return place.has_support(self.body, cell) and not place.objection(self.body, cell, item)

    def _next(self, todo: dict[Cell, str]) -> Cell:
        """The lowest and innermost cell that is ready; of several, one that can be filled from here."""
        body = self.body

        def rank(cell: Cell) -> tuple[int, bool, int]:
            # A door is hung last in its layer, since its jambs say which way it faces.
            return cell[1], bool(DOOR[items.PLACES[ITEM[todo[cell]]]]), -self._depth(cell)

        here = body.cell
        order = sorted(todo, key=lambda cell: (rank(cell), math.dist(cell, here), cell))
        first = next((cell for cell in order if self._is_ready(cell, todo[cell])), order[0])
        peers = [cell for cell in order if rank(cell) == rank(first)][:_FROM_HERE]
        return next(
            (cell for cell in peers if self._is_ready(cell, todo[cell]) and self._here(cell, todo[cell])), first
        )

    def _here(self, cell: Cell, item: str) -> bool:
        spot = self.body.cell
        return place.can_place_from(self.body, spot, cell, item) and self._may_stand(spot, cell, item)

    def _is_higher_up(self, cell: Cell, item: str) -> bool:
        """Whether a cell can be filled by making the pillar underfoot a little taller."""
        x, y, z = self.body.cell
        above = [(x, y + rise, z) for rise in (1, 2)]
        on_pillar = (x, y - 1, z) in self.job.scaffolding and bool(self.body.spare_blocks())
        return on_pillar and any(place.can_place_from(self.body, spot, cell, item) for spot in above)

    def _fill(self) -> Routine[None]:
        body = self.body
        while wrong := {c: block for c, block in self._wrong().items() if block != "air" and c not in self.failures}:
            self._set_aside()
            for cell in self.plan.keys() - wrong.keys():
                body.map.ban(cell)  # so that no path is dug through what has been built
            todo = {cell: most_held(body.now, block) for cell, block in wrong.items()}
            cell = self._next(todo)
            item = todo[cell]
            ready = self._is_ready(cell, item) and body.now.count(item)
            if self.job.scaffolding and not (ready and (self._here(cell, item) or self._is_higher_up(cell, item))):
                yield from self.scaffolder.take_down()
            try:
                yield from self._put(cell, item)
            except Stuck as stuck:
                self.failures[cell] = str(stuck)
            yield NOOP

    def _put(self, cell: Cell, item: str) -> Routine[None]:
        body = self.body
        x, y, z = cell
        if not body.now.count(item):
            raise Stuck(f"ran out of {self.plan[cell]}")
        if FALLS[items.PLACES[ITEM[item]]] and REPLACEABLE[body.map.at(x, y - 1, z)]:
            raise Stuck(f"{item} at {cell} would fall")
        body.map.named.add(cell)
        body.map.unban(cell)
        yield from place.put(body, cell, item, allowed=lambda spot: self._may_stand(spot, cell, item))
        if DOOR[body.map.at(*cell)]:
            yield from body.inspect((x, y + 1, z))

    def _prove(self) -> Routine[None]:
        """Under `visible`, go and look at the cells that the map remembers to be right."""
        body = self.body
        for cell in sorted(self.job.unproven - self._wrong().keys()):
            tried: set[Cell] = set()
            for _ in range(2):
                if cell in self.job.unproven:
                    with suppress(Stuck):
                        yield from take_stand(body, cell, lambda spot: in_view(body, spot, cell), tried)  # noqa: B023
                        yield from hands.point_at(body, body.map.aim(body.eye, cell)[1], lambda _: False)
            if cell in self.job.unproven:
                self.failures[cell] = f"the cell {cell} cannot be seen"

    def work(self) -> Routine[None]:
        """Work in rounds, for as long as each leaves less to do. It gets to its end only if the plan is not met."""
        body = self.body
        self._set_aside()
        yield from self._survey()
        self.confined = not self._can_leave(body.cell, None)
        seen = {cell: block for cell, block in self._wrong().items() if body.map.at(*cell) != UNKNOWN}
        if lack := shortfall(body.now, seen, [body.map.at(*cell) for cell in seen]):
            yield from self.scaffolder.take_down()
            raise OptionFailed(lack)
        left = math.inf
        for _ in range(_ROUNDS):
            self.failures = {}
            body.map.clear_marks(body.now.pos)
            yield from self._clear()
            yield from self._fill()
            yield from self._prove()
            yield from self.scaffolder.take_down()
            yield NOOP
            if len(self.job.unproven) >= left:
                break
            left = len(self.job.unproven)
        raise OptionFailed(self._verdict())

    def _verdict(self) -> str:
        wrong = self._wrong()
        if not self.job.unproven:
            return f"all is built, but the scaffolding at {self.job.scaffolding[-1:]} could not be taken down"
        reason = shortfall(self.body.now, wrong) or next(iter(self.failures.values()), "they did not stay as placed")
        return f"{len(self.job.unproven)} of {len(self.plan)} cells are not done: {reason}"


def build_cells(body: Body, option: Build) -> Routine[None]:
    """Make each cell what the list says, and leave no other block behind."""
    site = _Site(body, option)
    yield from site.scaffolder.following(site.work())
