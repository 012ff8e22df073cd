"""`dig`, `place`, `build` and `shelter`."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from hewer.core import blueprints
from hewer.core.blocks import AIR, DOOR, SIDES, SOLID
from hewer.core.geometry import Cell
from hewer.core.options import Build, Dig, OptionFailed, Place, Shelter
from hewer.core.options.building import states_for
from hewer.core.options.progress import Handiwork
from hewer.core.options.shelter import Roofing, walls_of
from hewer.core.percept import flat_distance
from hewer.policies.furnace import most_held
from hewer.policies.skills.goals import middle_of
from hewer.policies.skills.kit import spare_block
from hewer.policies.skills.steps.script import Script, Steps, hud_of

_ROUNDS = 3
_BURROW = 3
_PLENTY = 8
"""With so many of a block, some can go into scaffolding."""
_WALL = "wall"
"""In a plan, this stands for any masonry."""


def _states_for(block: str) -> np.ndarray:
    return blueprints.SATISFIES[_WALL] if block == _WALL else states_for(block)


def _item_for(script: Script, block: str) -> str | None:
    """What is held that will do for a block of a plan."""
    choices = blueprints.MASONRY if block == _WALL else (most_held(script.now, block),)
    return next((item for item in choices if script.now.count(item)), None)


def _reserve(script: Script, wanted: Iterable[str]) -> None:
    """Keep the blocks of a plan out of the scaffolding."""
    counts = Counter(wanted)
    walls = counts.pop(_WALL, 0)
    for item in blueprints.MASONRY:
        if share := min(walls, script.now.count(item)):
            counts[item] += share
            walls -= share
    script.reserved = dict(counts)


def _open_site(script: Script, plan: Mapping[Cell, str]) -> None:
    script.job = Handiwork(
        hud_of(script.now), plan, lambda placed: placed.cell in plan and _states_for(plan[placed.cell])[placed.state]
    )


def _tidy(script: Script) -> Steps[None]:
    """Take down the scaffolding and any block that went astray, the latest first."""
    assert script.job is not None
    for cell in script.job.scaffolding[::-1]:
        if (yield from script.break_cell(cell)) and cell[1] >= script.now.cell[1]:
            yield from script.pick_up(cell, 40)


def _has_made(script: Script, cell: Cell, block: str) -> bool:
    x, y, z = cell
    upper_half = DOOR[script.made.get((x, y - 1, z), AIR)] and _states_for(block)[DOOR].any()
    return bool(upper_half or (cell in script.made and _states_for(block)[script.made[cell]]))


def _is_underfoot(script: Script, cell: Cell) -> bool:
    return cell[1] == script.now.cell[1] - 1 and flat_distance(middle_of(cell), script.now.pos) < 1.3


def _fill(script: Script, cell: Cell, block: str, clears: bool) -> Steps[bool]:
    """Make a cell hold a block. With `clears`, what the policy finds in the way is broken."""
    tries = _ROUNDS
    while tries and not _has_made(script, cell, block) and (item := _item_for(script, block)):
        before = script.now.last_place
        if (yield from script.place_cell(cell, item)):
            placed = script.now.last_place
            if not placed or placed == before or placed.cell == cell:
                tries -= 1
            elif not _is_underfoot(script, placed.cell):  # which would be a step of a pillar or a bridge
                tries -= 1
                if (yield from script.break_cell(placed.cell)):
                    yield from script.pick_up(placed.cell, 60)
        elif clears and (yield from script.break_cell(cell)):
            tries -= 1
            yield from script.pick_up(cell, 40)
        else:
            break
    return _has_made(script, cell, block)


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
        if cell := (yield from script.place_nearby(most_held(script.now, option.item))):
            yield from script.pursue(script.goal("look", pointer=middle_of(cell)), script.for_ticks(60))
        raise OptionFailed(f"found no place for the {option.item}")
    _open_site(script, {option.cell: option.item})
    script.forget(option.cell)
    placed = yield from _fill(script, option.cell, option.item, clears=False)
    yield from _tidy(script)
    yield from script.pursue(script.goal("wait"), script.for_ticks(300 if placed else 0))
    raise OptionFailed(f"could not put {option.item} at {option.cell}")


def _clear(script: Script, plan: Mapping[Cell, str]) -> Steps[None]:
    """Empty the cells that are to be empty, from the top down."""
    for cell in sorted((cell for cell, block in plan.items() if block == "air"), key=lambda cell: -cell[1]):
        if script.made.get(cell) != AIR:
            yield from script.break_cell(cell)


def _raise(script: Script, plan: Mapping[Cell, str], cells: Iterable[Cell], inside_first: bool) -> Steps[list[Cell]]:
    """Fill some cells of a plan from the ground up, and a door last. Returns those that could not be filled."""
    low, high = ([extreme(axis) for axis in zip(*plan, strict=True)] for extreme in (min, max))

    def rank(cell: Cell) -> tuple[float, ...]:
        x, y, z = cell
        around = [(x, y - 1, z), *((x + dx, y, z + dz) for dx, dz in SIDES)]
        on_ground = (x, y - 1, z) not in plan and y == low[1]
        borne = on_ground or any(script.made.get(other) for other in around)
        depth = min(x - low[0], high[0] - x, z - low[2], high[2] - z)
        door = _states_for(plan[cell])[DOOR].any()
        return door, not borne, y, -depth if inside_first else depth, math.dist(middle_of(cell), script.now.pos)

    todo = list(cells)
    for _ in range(2):
        failed = []
        while todo:
            _reserve(script, (block for cell, block in plan.items() if not _has_made(script, cell, block)))
            cell = min(todo, key=rank)
            todo.remove(cell)
            if not (yield from _fill(script, cell, plan[cell], clears=True)):
                failed.append(cell)
        todo = failed
    return todo


def _put_up(script: Script, plan: Mapping[Cell, str], middle: Cell) -> Steps[list[Cell]]:
    """From the middle of the room, with the door's gap still open, the roof can be reached and left."""
    walls = [cell for cell, part in plan.items() if part == _WALL]
    fittings = [cell for cell, part in plan.items() if part not in (_WALL, "air")]
    failed = []
    for cells in ([c for c in walls if c[1] <= middle[1] + 1], [c for c in walls if c[1] > middle[1] + 1], fittings):
        if cells is fittings:
            yield from _tidy(script)
        yield from script.go((middle[0] + 0.5, middle[1], middle[2] + 0.5), 0.6, level=False)
        failed += yield from _raise(script, plan, cells, inside_first=False)
    return failed


def build(script: Script, option: Build) -> Steps[None]:
    middle = option.cell or script.now.cell
    plan = option.plan
    if option.blueprint:
        plan = {cell: part for cell, part in blueprints.site(option.blueprint, middle).items() if part != "floor"}
    solid = [cell for cell, block in plan.items() if block != "air"]
    earlier = [cell for cell in solid if _has_made(script, cell, plan[cell])]
    _open_site(script, plan)
    _reserve(script, (plan[cell] for cell in solid))
    yield from _clear(script, plan)
    if option.blueprint:
        failed = yield from _put_up(script, plan, middle)
    else:
        failed = yield from _raise(script, plan, solid, inside_first=True)
    yield from _tidy(script)
    yield from script.pursue(script.goal("wait"), script.for_ticks(20))
    if failed:
        lacks = sorted({plan[cell] for cell in failed if not _item_for(script, plan[cell])})
        why = f": it ran out of {', '.join(lacks).replace(_WALL, 'masonry')}" if lacks else ""
        raise OptionFailed(f"{len(failed)} of {len(solid)} cells could not be filled, such as {failed[0]}{why}")
    for cell in earlier:  # the option's test has not seen these placed
        yield from script.pursue(script.goal("look", pointer=middle_of(cell)), script.for_ticks(12))
    raise OptionFailed("every block was placed, but not every cell shows as done")


def _wall_in(script: Script) -> Steps[None]:
    """Burrow if it may, and then close whichever sides are open. Trying to close a side also shows it."""
    x, y, z = script.now.cell
    roofed = SOLID[script.made.get((x, y + 2, z), AIR)]
    for floor in (y - _BURROW, y) if script.goal("go").digs and not roofed else (y,):
        if (yield from script.go((x + 0.5, floor, z + 0.5), 0.25)):
            break
    yield from script.pursue(script.goal("wait"), script.for_ticks(12))  # for the last block dug to be picked up
    here = script.now.cell
    *sides, roof = walls_of(here)

    def close(cell: Cell) -> Steps[bool]:
        if not (block := spare_block(script.now, {})):
            raise OptionFailed("could not close a shelter: no blocks to build with")
        return script.now.cell == here and (yield from script.place_cell(cell, block, digs=False, builds=False))

    for cell in sides:
        if not SOLID[script.made.get(cell, AIR)]:
            yield from close(cell)
    if SOLID[script.made.get(roof, AIR)] and (yield from script.break_cell(roof)):  # it has to be the last one placed
        yield from script.pick_up(roof, 30)
    if not (yield from close(roof)):
        yield from close((roof[0] + 1, roof[1], roof[2]))  # something to build against
        yield from close(roof)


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
                yield from script.pursue(script.goal("look", pointer=middle_of(wall)), script.for_ticks(12))
        while roofing.is_closed:
            yield from script.pursue(script.goal("wait"), lambda: not roofing.is_closed)
    raise OptionFailed("could not close a shelter")
