"""`dig`, `place` and `build`."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from hewer.core import blueprints
from hewer.core.blocks import AIR, DOOR, SIDES, SOLID
from hewer.core.geometry import Cell
from hewer.core.options import Build, Dig, OptionFailed, Place
from hewer.core.options.building import states_for
from hewer.core.options.progress import Handiwork
from hewer.core.percept import flat_distance
from hewer.policies.furnace import most_held
from hewer.policies.skills.goals import middle_of
from hewer.policies.skills.steps.leaving import set_out
from hewer.policies.skills.steps.script import Script, Steps, hud_of

_ROUNDS = 3
_A_FEW_STEPS = 200
"""Ticks for which to try to get to a better place to stand."""
_AT_THE_SITE = 4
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
            yield from script.look_at(cell, 60)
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


def _missing(script: Script, plan: Mapping[Cell, str]) -> list[Cell]:
    return [cell for cell, block in plan.items() if block != "air" and not _has_made(script, cell, block)]


def _raise(script: Script, plan: Mapping[Cell, str], cells: Iterable[Cell], from_within: bool) -> Steps[None]:
    """Fill some cells of a plan from the ground up, each before those that would hide it, and a door last."""
    low, high = ([extreme(axis) for axis in zip(*plan, strict=True)] for extreme in (min, max))

    def depths(cell: Cell) -> dict[tuple[int, int], int]:
        """How far it is from the edge of the site, in each direction."""
        x, _, z = cell
        return {(-1, 0): x - low[0], (1, 0): high[0] - x, (0, -1): z - low[2], (0, 1): high[2] - z}

    def rank(cell: Cell) -> tuple[float, ...]:
        x, y, z = cell
        around = [(x, y - 1, z), *((x + dx, y, z + dz) for dx, dz in SIDES)]
        borne = y == low[1] or any(script.made.get(other) for other in around)
        depth, second, *_ = sorted(depths(cell).values())
        hidden = (depth, bool(second)) if from_within else (-depth, 0)
        door = _states_for(plan[cell])[DOOR].any()
        return door, not borne, y, *hidden, math.dist(middle_of(cell), script.now.pos)

    todo = [cell for cell in cells if not _has_made(script, cell, plan[cell])]
    while todo:
        _reserve(script, (plan[cell] for cell in _missing(script, plan)))
        x, y, z = cell = min(todo, key=rank)
        todo.remove(cell)
        (dx, dz), depth = min(depths(cell).items(), key=lambda pair: pair[1])
        shuts_in = not depth and y == script.now.cell[1] + 1 and min(depths(script.now.cell).values()) > 0
        if shuts_in and not from_within:
            yield from script.go((x + 0.5 + 1.5 * dx, y - 1, z + 0.5 + 1.5 * dz), 0.6, False, _A_FEW_STEPS)
        yield from _fill(script, cell, plan[cell], clears=True)


def _put_up(script: Script, plan: Mapping[Cell, str], middle: Cell) -> Steps[None]:
    """From the middle of the room, with the door's gap still open, the roof can be reached and left."""
    walls = [cell for cell, part in plan.items() if part == _WALL]
    fittings = [cell for cell, part in plan.items() if part not in (_WALL, "air")]
    for cells in ([c for c in walls if c[1] <= middle[1] + 1], [c for c in walls if c[1] > middle[1] + 1], fittings):
        if cells is fittings:
            yield from _tidy(script)
        if not set(cells).isdisjoint(_missing(script, plan)):
            yield from script.go((middle[0] + 0.5, middle[1], middle[2] + 0.5), 0.6, False, _A_FEW_STEPS)
            yield from _raise(script, plan, cells, from_within=True)


def _underpin(script: Script, plan: Mapping[Cell, str], level: int) -> Steps[None]:
    """A block that could not be put on the ground may have a hole under it."""
    for x, y, z in _missing(script, plan):
        if y == level:
            yield from _fill(script, (x, y - 1, z), _WALL, clears=False)


def build(script: Script, option: Build) -> Steps[None]:
    middle = option.cell or script.now.cell
    site = blueprints.site(option.blueprint, middle) if option.blueprint else option.plan
    plan = {cell: part for cell, part in site.items() if part != "floor"}
    solid = [cell for cell, block in plan.items() if block != "air"]
    earlier = [cell for cell in solid if _has_made(script, cell, plan[cell])]
    _open_site(script, {cell: plan.get(cell, _WALL) for cell in site})
    _reserve(script, (plan[cell] for cell in solid))
    nearest = min(map(middle_of, plan), key=lambda point: math.dist(point, script.now.pos))
    if flat_distance(nearest, script.now.pos) > _AT_THE_SITE:
        yield from set_out(script, nearest)
        yield from script.go(nearest, _AT_THE_SITE, level=False)
    if door := min((cell for cell in solid if option.blueprint and plan[cell] == "door"), default=None):
        script.rooms[door] = {cell for cell, part in plan.items() if part in ("air", "torch")}
    script.careful = bool(earlier)
    yield from _clear(script, plan)
    # Only what cannot be reached otherwise is dug to, and the last round mends what that has broken.
    for n, careful in enumerate((True, True, False, True)):
        script.careful = careful
        if option.blueprint:
            if n == 1:
                yield from _underpin(script, plan, middle[1])
            yield from _put_up(script, plan, middle)
        else:
            yield from _raise(script, plan, solid, from_within=False)
    yield from _tidy(script)
    failed = _missing(script, plan)
    yield from script.pursue(script.goal("wait"), script.for_ticks(20))
    if failed:
        lacks = sorted({plan[cell] for cell in failed if not _item_for(script, plan[cell])})
        why = f": it ran out of {', '.join(lacks).replace(_WALL, 'masonry')}" if lacks else ""
        raise OptionFailed(f"{len(failed)} of {len(solid)} cells could not be filled, such as {failed[0]}{why}")
    # The option's test has yet to see what it did not see placed.
    for cell in (
        *(cell for cell in plan if not SOLID[script.made.get(cell, AIR)] or DOOR[script.made[cell]]),
        *earlier,
    ):
        yield from script.look_at(cell)
    raise OptionFailed("every block was placed, but not every cell shows as done")
