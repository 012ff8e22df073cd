"""`dig`, `place`, `build` and `shelter`."""

import math
from collections import Counter
from collections.abc import Mapping

from hewer.core import blueprints
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, DOOR, SIDES
from hewer.core.geometry import Cell
from hewer.core.options import Build, Dig, OptionFailed, Place, Shelter
from hewer.core.options.building import states_for
from hewer.core.options.progress import Handiwork
from hewer.core.options.shelter import has_roofed_itself, walls_of
from hewer.policies.furnace import most_held
from hewer.policies.skills.goals import middle_of
from hewer.policies.skills.kit import spare_block
from hewer.policies.skills.steps.script import Script, Steps, hud_of

_ROUNDS = 3
_BURROW = 3
_PLENTY = 8
"""With so many of a block, some can go into scaffolding."""


def _open_site(script: Script, plan: Mapping[Cell, str]) -> None:
    script.job = Handiwork(
        hud_of(script.now), plan, lambda placed: placed.cell in plan and states_for(plan[placed.cell])[placed.state]
    )


def _tidy(script: Script) -> Steps[None]:
    """Take down the scaffolding and any block that went astray, the latest first."""
    assert script.job is not None
    for cell in script.job.scaffolding[::-1]:
        if (yield from script.break_cell(cell)) and cell[1] >= script.now.cell[1]:
            yield from script.pick_up(cell, 40)


def _fill(script: Script, cell: Cell, block: str, clears: bool) -> Steps[bool]:
    """Make a cell hold a block. With `clears`, what the policy finds in the way is broken."""

    def is_right() -> bool:
        return bool(states_for(block)[script.made.get(cell, AIR)])

    for _ in range(_ROUNDS):
        if is_right() or not script.now.count(block):
            break
        if (yield from script.place_cell(cell, most_held(script.now, block))):
            if not is_right() and (astray := script.now.last_place) and states_for(block)[astray.state]:
                if (yield from script.break_cell(astray.cell)):
                    yield from script.pick_up(astray.cell, 60)
        elif not (clears and (yield from script.break_cell(cell))):
            break
        else:
            yield from script.pick_up(cell, 40)
    return is_right()


def dig(script: Script, option: Dig) -> Steps[None]:
    _open_site(script, {option.cell: "air"})
    if not (yield from script.break_cell(option.cell)):
        yield from _tidy(script)
        raise OptionFailed(f"found no block that it could reach and break at {option.cell}")
    yield from _tidy(script)
    while True:
        yield from script.pursue(script.goal("pick_up", pointer=middle_of(option.cell)))


def place(script: Script, option: Place) -> Steps[None]:
    held = script.now.count(option.item)
    script.reserved[option.item] = held if held < _PLENTY else 1
    if option.cell is None:
        yield from script.place_nearby(most_held(script.now, option.item))
        yield NOOP
        raise OptionFailed(f"found no place for the {option.item}")
    _open_site(script, {option.cell: option.item})
    script.made.pop(option.cell, None)
    placed = yield from _fill(script, option.cell, option.item, clears=False)
    yield from _tidy(script)
    yield from script.pursue(script.goal("wait"), script.for_ticks(300 if placed else 0))
    raise OptionFailed(f"could not put {option.item} at {option.cell}")


def _carry_out(script: Script, plan: dict[Cell, str], inside_first: bool) -> Steps[int]:
    """Clear from the top down, and fill from the ground up. Returns how many cells could not be filled."""
    low, high = ([extreme(axis) for axis in zip(*plan, strict=True)] for extreme in (min, max))

    def rank(cell: Cell) -> tuple[float, ...]:
        x, y, z = cell
        around = [(x, y - 1, z), *((x + dx, y, z + dz) for dx, dz in SIDES)]
        borne = y == low[1] or (x, y - 1, z) not in plan or any(script.made.get(other) for other in around)
        depth = min(x - low[0], high[0] - x, z - low[2], high[2] - z)
        door = states_for(plan[cell])[DOOR].any()
        return door, not borne, y, -depth if inside_first else depth, math.dist(middle_of(cell), script.now.pos)

    for cell in sorted((cell for cell, block in plan.items() if block == "air"), key=lambda cell: -cell[1]):
        if script.made.get(cell) != AIR:
            yield from script.break_cell(cell)
    todo = [cell for cell, block in plan.items() if block != "air"]
    for _ in range(2):
        failed = []
        while todo:
            script.reserved = dict(Counter(plan[cell] for cell in (*todo, *failed)))
            cell = min(todo, key=rank)
            todo.remove(cell)
            upper_half = DOOR[script.made.get((cell[0], cell[1] - 1, cell[2]), AIR)]
            if not (upper_half or (yield from _fill(script, cell, plan[cell], clears=True))):
                failed.append(cell)
        todo = failed
    return len(todo)


def _blueprint(script: Script, name: str, middle: Cell) -> dict[Cell, str]:
    """A block for each cell but the floor's, from what is held."""
    masonry = [item for item in blueprints.MASONRY for _ in range(script.now.count(item))]
    parts = {cell: part for cell, part in blueprints.site(name, middle).items() if part != "floor"}
    return {
        cell: (masonry.pop(0) if masonry else "cobblestone") if part == "wall" else part for cell, part in parts.items()
    }


def build(script: Script, option: Build) -> Steps[None]:
    if option.blueprint:
        middle = option.cell or script.now.cell
        plan = _blueprint(script, option.blueprint, middle)
        # From the middle of the room, with the door's gap still open, the roof can be reached and left.
        last = {
            cell: block
            for cell, block in plan.items()
            if block != "air" and (cell[1] > middle[1] + 1 or block in ("door", "torch"))
        }
        stages = [{cell: block for cell, block in plan.items() if cell not in last}, last]
    else:
        plan = option.plan
        stages = [plan]
    _open_site(script, plan)
    failed = 0
    for stage in stages:
        if option.blueprint:
            yield from script.go((middle[0] + 0.5, middle[1], middle[2] + 0.5), 0.6, level=False)
        failed += yield from _carry_out(script, stage, inside_first=not option.blueprint)
    yield from _tidy(script)
    yield from script.pursue(script.goal("wait"), script.for_ticks(20))
    raise OptionFailed(
        f"{failed} of {len(plan)} cells could not be filled" if failed else "not every cell shows as done"
    )


def _wall_in(script: Script) -> Steps[None]:
    """Burrow if it may, and then close whichever sides are open. Trying to close a side also shows it."""
    x, y, z = script.now.cell
    for floor in (y - _BURROW, y) if script.goal("go").digs else (y,):
        if (yield from script.go((x + 0.5, floor, z + 0.5), 0.25)):
            break
    yield from script.pursue(script.goal("wait"), script.for_ticks(12))  # for the last block dug to be picked up
    *sides, roof = walls_of(script.now.cell)
    for cell in (*sides, roof, (roof[0] + 1, roof[1], roof[2]), roof):
        if not has_roofed_itself(script.now):
            if not (block := spare_block(script.now, {})):
                raise OptionFailed("could not close a shelter: no blocks to build with")
            yield from script.place_cell(cell, block, digs=False, builds=False)


def shelter(script: Script, _: Shelter) -> Steps[None]:
    for _attempt in range(_ROUNDS):
        while script.is_protected() or script.now.in_water:
            away = script.mission.home if script.is_protected() else script.now.pos
            goal = script.goal("leave", pointer=away, level=False)
            yield from script.pursue(goal, lambda: not (script.is_protected() or script.now.in_water))
        if not has_roofed_itself(script.now):
            yield from _wall_in(script)
        if has_roofed_itself(script.now):
            for wall in walls_of(script.now.cell):
                yield from script.pursue(script.goal("look", pointer=middle_of(wall)), script.for_ticks(12))
        yield from script.pursue(script.goal("wait"), lambda: not has_roofed_itself(script.now))
    raise OptionFailed("could not close a shelter")
