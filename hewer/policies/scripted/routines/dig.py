"""`dig`: break the block in one cell, and pick up what falls."""

from contextlib import suppress

from hewer.core import blocks
from hewer.core.action import NOOP, Action
from hewer.core.options import Dig
from hewer.core.options.progress import Digging
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.limits import EVERY_BLOCK, FREE
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines.drops import DropTracker
from hewer.policies.scripted.routines.scaffolding import Scaffolder, break_block
from hewer.policies.scripted.routines.standpoints import get_sight

_FALL = 12
"""The ticks for which to look for a drop."""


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
        for _ in range(_FALL):
            if not drops.note():
                yield watch()
        yield from drops.pick_up()
        if body.now.masked and not job.gained and option.y <= body.cell[1] + 1:
            # A drop at the bottom of a hole is hidden by its rim.
            with suppress(Stuck), body.map.limited_to(FREE):
                yield from travel(body, Destination(astar.PICK_UP, [at_cell(option.cell)], patience=30))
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
