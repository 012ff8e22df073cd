"""Breaking a block that the planner has named, and taking down what was built in order to reach one."""

from contextlib import suppress

from hewer.core import blocks, items
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, FLUID, SOLID
from hewer.core.geometry import Cell
from hewer.core.options.digging import why_not_dig
from hewer.core.options.progress import Handiwork
from hewer.core.rules import ITEM
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.limits import FREE
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines.standpoints import get_sight, in_view, take_stand

_TRIES = 5


def break_block(body: Body, cell: Cell) -> Routine[None]:
    """Break a block, whoever put it there, from a place where nothing else has to be broken if there is one.

    Raises:
        Stuck: With the reason, if it cannot be done.
    """
    voxel_map = body.map
    x, y, z = cell
    voxel_map.named.add(cell)
    voxel_map.unban(cell)
    yield from get_sight(body, cell)
    state = voxel_map.at(*cell)
    if reason := why_not_dig(state, cell):
        raise Stuck(reason)
    failure = f"could not dig the {blocks.NAMES[state]} at {cell}: "
    if reason := voxel_map.forbids(cell):
        raise Stuck(failure + reason)
    tool = body.chosen if body.chosen and items.HARVESTS[ITEM[body.chosen], state] else None
    firm = SOLID[voxel_map.at(x, y - 1, z)] or cell in voxel_map.own_blocks

    def suits(spot: Cell) -> bool:
        return (spot != (x, y + 1, z) or bool(firm) or not SOLID[state]) and in_view(body, spot, cell)

    tried: set[Cell] = set()
    for attempt in range(_TRIES):
        try:
            yield from take_stand(body, cell, suits, tried)
        except Stuck as stuck:
            reason = reason or str(stuck)
            break
        # Under `visible` the way here may have shown a block that hides it, and a better place may be at hand.
        if voxel_map.at(*cell) == AIR or suits(body.cell) or attempt >= 2:
            try:
                body.state = "digging"
                return (yield from hands.dig(body, cell, tool if tool and body.now.count(tool) else None))
            except Stuck as stuck:
                reason = str(stuck).removeprefix(failure)
                voxel_map.unban(cell)
    raise Stuck(failure + (reason or "no face of it can be brought into view"))


class Scaffolder:
    """Follows a job, and takes its scaffolding down in the reverse of the order in which it went up."""

    def __init__(self, body: Body, job: Handiwork) -> None:
        self.body = body
        self.job = job
        self._stances: dict[Cell, Cell] = {}
        """Where the player stood to place each block."""

    def following(self, work: Routine[None]) -> Routine[None]:
        """Do some work, and keep the job's account of it."""
        body = self.body
        stance = body.cell
        self.job.note(body.now)
        for action in work:
            stance = body.cell if body.now.on_ground else stance
            yield action
            self.job.note(body.now)
            if self.job.placed:
                self._stances[self.job.placed.cell] = stance

    def take_down(self) -> Routine[None]:
        """Take down all that can be, and wait for the last block to be picked up."""
        body = self.body
        job = self.job
        given_up: set[Cell] = set()
        for _ in range(2 * len(job.scaffolding) + 8):  # reaching one block may take another
            if not (left := [cell for cell in job.scaffolding if cell not in given_up]):
                break
            body.state = "taking down scaffolding"
            yield from self._retrace(left[-1])
            try:
                yield from break_block(body, left[-1])
            except Stuck:
                given_up.add(left[-1])
            yield NOOP
        while not (job.scaffolding or job.is_tidy(body.now)):
            yield NOOP

    def _retrace(self, cell: Cell) -> Routine[None]:
        """Go back to where a block was placed from, so as not to be left on the wrong side of a bridge."""
        body = self.body
        x, y, z = stance = self._stances.get(cell, body.cell)
        if stance == cell:
            stance = (x, y + 1, z)
        if stance != body.cell and not FLUID[body.map.at(*stance)]:
            with suppress(Stuck), body.map.limited_to(FREE):
                yield from travel(body, Destination(astar.NEAR, [at_cell(stance)], 0.1, patience=30))

    def tidily(self, work: Routine[None]) -> Routine[None]:
        """Do some work, and then take down its scaffolding, even if it got stuck."""
        try:
            yield from work
        except Stuck:
            yield from self.take_down()
            raise
        yield from self.take_down()
