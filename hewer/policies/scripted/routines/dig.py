"""`dig`: break the block in one cell, and pick up what falls."""

from contextlib import suppress

from hewer.core import blocks
from hewer.core.action import NOOP, Action
from hewer.core.blocks import SIDES, SOLID
from hewer.core.options import Dig
from hewer.core.options.progress import Digging
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.limits import EVERY_BLOCK, FREE
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines.drops import FALL_TICKS, DropTracker
from hewer.policies.scripted.routines.scaffolding import Scaffolder, break_block
from hewer.policies.scripted.routines.standpoints import get_sight


@ScriptedController.routine(Dig)
def dig(body: Body, option: Dig) -> Routine[None]:
    """Dig the one block. On the way to its drop, nothing more is broken."""
    job = Digging(body.now, option.cell)
    scaffolder = Scaffolder(body, job)
    drops = DropTracker(body, job.is_drop)

    def work() -> Routine[None]:
        yield from get_sight(body, option.cell)
        body.map.lookalikes = blocks.any_of(blocks.NAMES[body.map.at(*option.cell)])
        yield from break_block(body, option.cell)
        drops.note()

    def fetch() -> Routine[None]:
        for _ in range(FALL_TICKS):
            if not drops.note():
                yield watch()
        yield from drops.pick_up()
        if body.now.masked and option.y <= body.cell[1] + 1:
            # A drop may be hidden by the rim of a hole, or by the blocks beside it.
            x, y, z = option.cell
            walk_in = y >= body.cell[1] - 1 and body.map.footing(option.cell) == 1 and SOLID[body.map.at(x, y - 1, z)]
            goal = Destination(astar.NEAR if walk_in else astar.PICK_UP, [at_cell(option.cell)], 0.1, patience=40)
            yield from search(goal)
            for dx, dz in SIDES:  # it may have rolled out of view
                if job.is_lying:
                    yield from search(Destination(astar.NEAR, [at_cell((x + dx, y, z + dz))], 1, patience=40))

    def search(goal: Destination) -> Routine[None]:
        with suppress(Stuck), body.map.limited_to(FREE):
            yield from travel(body, goal)
        yield from drops.pick_up()

    def watch() -> Action:
        x, y, z = centre(option.cell)
        return body.face((x, min(y, body.now.y), z)) if body.now.masked else NOOP

    def whole() -> Routine[None]:
        yield from scaffolder.tidily(work())
        body.map.limits = body.map.limits._replace(spared=EVERY_BLOCK)
        yield from scaffolder.tidily(fetch())
        while job.broken:
            yield watch()  # until the option's test stops waiting for a drop

    yield from scaffolder.following(whole())
