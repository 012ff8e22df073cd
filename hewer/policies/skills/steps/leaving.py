"""Getting out of what the player has built round itself. A policy would dig through the wall, or stay shut in."""

import math

from hewer.core.blocks import AIR, DOOR, SIDES, SOLID
from hewer.core.geometry import Cell, Vec
from hewer.core.percept import flat_distance
from hewer.policies.skills.goals import middle_of
from hewer.policies.skills.steps.script import Script, Steps

_A_LEG = 200
"""Ticks for each leg of the way out."""


def _way_out(door: Cell, room: set[Cell], toward: Vec | None) -> list[Vec]:
    """The doorstep, and then two corners if the way lies behind the building. A room is square."""
    x, y, z = door
    dx, dz = next((dx, dz) for dx, dz in SIDES if (x - dx, y, z - dz) in room)
    across = max(abs(i - x) * abs(dx) + abs(k - z) * abs(dz) for i, _, k in room) + 1
    ahead, aside = 0.0, 0.0
    if toward:
        ahead = (toward[0] - x - 0.5) * dx + (toward[2] - z - 0.5) * dz
        aside = (toward[0] - x - 0.5) * dz - (toward[2] - z - 0.5) * dx
    corner = math.copysign(across / 2 + 2, aside)
    legs = [(1.5, 0.0), *([(1.5, corner), (max(ahead, -across - 1.5), corner)] if ahead < 0 else [])]
    return [(x + 0.5 + out * dx + side * dz, y, z + 0.5 + out * dz - side * dx) for out, side in legs]


def _leave_room(script: Script, toward: Vec | None) -> Steps[None]:
    for door, room in script.rooms.items():
        stays = toward is not None and tuple(map(math.floor, toward)) in room
        if script.now.cell in room and DOOR[script.made.get(door, AIR)] and not stays:
            for point in _way_out(door, room, toward):
                yield from script.go(point, 0.7, False, _A_LEG, digs=False)


def _leave_shelter(script: Script, toward: Vec | None) -> Steps[None]:
    x, y, z = here = script.now.cell
    if here != script.shelter or (toward and tuple(map(math.floor, toward)) == here):
        return
    script.shelter = None
    heads = [(x + dx, y + 1, z + dz) for dx, dz in SIDES]
    if all(SOLID[script.made.get(cell, AIR)] for cell in heads):
        way = toward or script.ahead(script.now.yaw, 0, 9)
        i, _, k = min(heads, key=lambda cell: flat_distance(middle_of(cell), way))
        for cell in ((i, y + 1, k), (i, y, k)):
            yield from script.break_cell(cell)


def set_out(script: Script, toward: Vec | None = None) -> Steps[None]:
    """Leave its own building by the door, or take down one side of its own shelter, on the way to anywhere else."""
    yield from _leave_shelter(script, toward)
    yield from _leave_room(script, toward)
