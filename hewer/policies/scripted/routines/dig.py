"""`dig`: break the block in one cell, and pick up what falls."""

from hewer.core import blocks
from hewer.core.action import NOOP
from hewer.core.options import Dig
from hewer.core.options.progress import Digging
from hewer.policies.scripted.body import Body, Routine, centre
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation.limits import FREE
from hewer.policies.scripted.routines.drops import DropTracker
from hewer.policies.scripted.routines.scaffolding import Scaffolder, break_block
from hewer.policies.scripted.routines.standpoints import get_sight


@ScriptedController.routine(Dig)
def dig(body: Body, option: Dig) -> Routine[None]:
    """Dig the one block. On the way to its drop, nothing more is broken or placed."""
    job = Digging(body.now, option.cell)
    scaffolder = Scaffolder(body, job)
    drops = DropTracker(body, job.is_drop)

    def work() -> Routine[None]:
        yield from get_sight(body, option.cell)
        body.map.lookalikes = blocks.any_of(blocks.NAMES[body.map.at(*option.cell)])
        yield from break_block(body, option.cell)
        drops.note()

    def whole() -> Routine[None]:
        yield from scaffolder.tidily(work())
        body.map.limits = FREE
        while job.broken:
            yield from drops.pick_up()
            x, y, z = centre(option.cell)
            yield body.face((x, min(y, body.now.y), z)) if body.now.masked else NOOP

    yield from scaffolder.following(whole())
