"""`shelter`."""

from hewer.core.blocks import AIR, SOLID
from hewer.core.geometry import Cell
from hewer.core.options import OptionFailed, Shelter
from hewer.core.options.shelter import Roofing, walls_of
from hewer.policies.skills.kit import spare_block
from hewer.policies.skills.steps.script import Script, Steps

_ROUNDS = 3
_BURROW = 3
_BURROWING = 600
"""Ticks enough to dig a burrow in stone by hand."""


def _land(script: Script) -> Steps[bool]:
    """In a jump, the player's cell is not the one that it stands in."""
    late = script.for_ticks(20)
    return script.pursue(script.goal("wait"), lambda: script.now.on_ground or late())


def _wall_in(script: Script) -> Steps[None]:
    """Burrow if it may, and then close whichever sides are open. Trying to close a side also shows it."""
    yield from _land(script)
    x, y, z = script.now.cell
    roofed = SOLID[script.made.get((x, y + 2, z), AIR)]
    for floor in (y - _BURROW, y) if script.goal("go").digs and not roofed else (y,):
        if (yield from script.go((x + 0.5, floor, z + 0.5), 0.25, ticks=_BURROWING)):
            break
    yield from script.pursue(script.goal("wait"), script.for_ticks(12))  # for the last block dug to be picked up
    script.shelter = here = script.now.cell
    *sides, roof = walls_of(here)

    def close(cell: Cell) -> Steps[bool]:
        if not (block := spare_block(script.now, {})):
            raise OptionFailed("could not close a shelter: no blocks to build with")
        yield from _land(script)
        return script.now.cell == here and (yield from script.place_cell(cell, block, digs=False, builds=False))

    for cell in sides:
        if not SOLID[script.made.get(cell, AIR)]:
            yield from close(cell)
    if SOLID[script.made.get(roof, AIR)] and (yield from script.break_cell(roof)):  # it has to be the last one placed
        yield from script.pick_up(roof, 30)
    in_the_open = all(SOLID[script.made.get(cell, AIR)] for cell in sides[4:])
    if in_the_open or not (yield from close(roof)):
        yield from close((roof[0] + 1, roof[1], roof[2]))  # something to build against
        yield from close(roof)
    yield from _land(script)


def shelter(script: Script, _: Shelter) -> Steps[None]:
    script.roofing = roofing = Roofing(script.now)
    script.sinks = True
    for _attempt in range(_ROUNDS):
        while not roofing.is_closed and (script.is_protected() or script.now.in_water):
            away = script.mission.home if script.is_protected() else script.now.pos
            goal = script.goal("leave", pointer=away, level=False)
            yield from script.pursue(goal, lambda: not (script.is_protected() or script.now.in_water))
        if not roofing.is_closed:
            yield from _wall_in(script)
        if roofing.is_closed:
            for wall in walls_of(script.now.cell):
                yield from script.look_at(wall)
        while roofing.is_closed:
            yield from script.pursue(script.goal("wait"), lambda: not roofing.is_closed)
    raise OptionFailed("could not close a shelter")
