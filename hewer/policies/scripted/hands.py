"""Digging, placing and using one block. The crosshair is confirmed before every swing and click."""

from collections.abc import Callable

import numpy as np

from hewer.core import action as keys
from hewer.core import blocks, items
from hewer.core.action import NOOP, Action
from hewer.core.blocks import AIR, FALLS, FLUID, LOG, REPLACEABLE, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell, Vec
from hewer.core.options import OptionFailed
from hewer.core.options.building import placed_states
from hewer.core.percept import CrosshairTarget, VisibleEntity, flat_distance
from hewer.core.rules import ITEM
from hewer.policies.scripted.body import Body, Routine, Stuck, bearing
from hewer.policies.scripted.navigation import avoid_players
from hewer.policies.scripted.navigation.aim import OUT_OF_REACH
from hewer.policies.scripted.navigation.voxel_map import best_tool

FACES = ((0, -1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0))
ANSWERS_CLICKS = blocks.any_of("chest", "furnace", "door", "white_bed", "oak_fence_gate", "oak_trapdoor")
JUMP_HEIGHT = 1.15
POURS = {"water_bucket": blocks.WATER, "lava_bucket": blocks.LAVA}


def point_at(body: Body, point: Vec, on_it: Callable[[CrosshairTarget], bool], buttons: int = 0) -> Routine[bool]:
    """Turn toward a point until the crosshair passes a test. Returns whether it did."""
    still = 0
    for _ in range(45 + 3 * body.delay):
        steady = abs(body.now.moved[0]) + abs(body.now.moved[2]) < 0.06 and still >= body.delay
        if steady and on_it(body.now.aim):
            return True
        # With a delay it must be still before it trusts the crosshair, and noise would keep it turning for ever.
        action = Action(buttons) if body.delay and on_it(body.now.aim) else body.face(point, buttons)
        still = 0 if action.yaw or action.pitch else still + 1
        if steady and still > body.delay + 1:
            break
        yield action
    return False


def _take_tool(body: Body, tool: str | None) -> Routine[None]:
    """Take a tool in hand; with none, put away any tool, so as not to wear it."""
    if tool:
        yield from body.hold(tool)
    elif items.TOOL[ITEM[body.now.held]]:
        spare = [slot for slot, item in enumerate(body.now.obs["item_ids"][: items.HOTBAR]) if not items.TOOL[item]]
        if spare:
            yield Action(keys.HOTBAR_1 << spare[0])


def _swing(body: Body, cell: Cell, point: Vec, tool: str | None) -> Routine[None]:
    """Hold the attack button until the block under the crosshair breaks."""
    state = body.now.aim.state
    tool = tool or best_tool(body.now, state)
    if blocks.HARDNESS[state] > 0 or tool:
        yield from _take_tool(body, tool)
    had = body.now.count(tool) if tool else 0
    for _ in range(int(min(30 + 25 / max(items.DIG_RATE[ITEM[body.now.held], state], 1e-3), 1500))):
        if body.now.aim.cell != cell:
            break
        # A swimmer bobs, and a block starts afresh whenever the crosshair slips off it.
        yield Action(keys.ATTACK) if body.now.on_ground else body.face(point, keys.ATTACK)
        if blocks.HARDNESS[state] == 0:
            yield from body.settle()
    # Going on would mean digging slowly, or spending a dear pickaxe on stone; the planner may know better.
    last_one = tool and had and tool.endswith("pickaxe") and not body.now.count(tool)
    if last_one and not body.now.count("stone_pickaxe") and cell not in body.map.named:
        raise OptionFailed(f"the {tool} wore out")


def _plug_leak(body: Body, cell: Cell) -> Routine[None]:
    """Digging has laid bare some water or lava that the camera could not show: put a block back."""
    x, y, z = cell
    if any(FLUID[body.map.at(x + dx, y + dy, z + dz)] for dx, dy, dz in ((0, 0, 0), *FACES[1:])):
        if scaffold(body) and body.map.limits.builds:
            body.state = "plugging a leak"
            yield from place(body, cell, scaffold(body))
        raise Stuck("met water or lava while digging")


def _part_from(body: Body, other: VisibleEntity) -> Routine[None]:
    """Two in one shaft see only each other, until they stand against opposite walls. Then each cuts its own way out."""
    dx, dz = avoid_players.side_away_from(body, other)
    x, y, z = body.cell
    body.state = "parting company"
    outward = body.turn(bearing(dx, dz), 0)
    for _ in range(120):
        if not (outward.yaw or outward.pitch or body.now.aim.entity):
            break
        outward = body.turn(bearing(dx, dz), 0)
        yield outward._replace(buttons=body.keys_toward(dx, dz, outward.yaw))
    for cell in ((x + dx, y + 1, z + dz), (x + dx, y, z + dz)):
        if SOLID[body.map.at(*cell)] and _floored(body, (x + dx, y, z + dz)):
            yield from dig(body, cell, depth=2)
            yield from body.stand_at(x + 0.5 + 1.2 * dx, z + 0.5 + 1.2 * dz)


def _wait_or_give_way(body: Body, cell: Cell) -> Routine[None]:
    """By the toss of a coin, since two bots who reason alike would block each other at one tree after another."""
    if body.random.random() < 0.5:
        yield from (NOOP for _ in range(40))
        return
    for dy in range(-6, 7):
        body.map.ban((cell[0], cell[1] + dy, cell[2]))
    raise Stuck("another player is digging here")


def dig(body: Body, cell: Cell, tool: str | None = None, depth: int = 0) -> Routine[None]:
    """Break one block, and first any leaves, plants or earth that hide it.

    Args:
        body: The player, who must be in reach of it.
        cell: The block's cell.
        tool: The tool to use, if not the best that is held.
        depth: How many blocks this one is being dug out of the way of.

    Raises:
        Stuck: With the reason, if it cannot or may not be dug.
    """
    voxel_map = body.map
    misses = 0
    before = body.now.last_dig
    reason = "the crosshair cannot be brought onto it"
    for _ in range(24):
        state = voxel_map.at(*cell)
        if state == AIR or FLUID[state]:
            return
        if not voxel_map.may_dig(cell):
            break
        if (cell[0], cell[1] + 1, cell[2]) == body.cell and not _floored(body, cell):
            reason = "the player stands on it, over a drop"
            break
        hidden, point, blocker = voxel_map.aim(body.eye, cell, attempt=misses)
        if hidden == OUT_OF_REACH:
            reason = "it is out of reach"
            break
        if misses > 4:
            break
        if hidden:
            if depth > 1 or (LOG[voxel_map.at(*blocker)] and blocker[::2] != cell[::2]):
                reason = f"it is behind the {blocks.NAMES[voxel_map.at(*blocker)]} at {blocker}"
                break
            yield from dig(body, blocker, depth=depth + 1)
        elif (yield from point_at(body, point, lambda aim: aim.cell == cell)):
            if not voxel_map.may_dig(cell):
                break
            yield from _swing(body, cell, point, tool)
            if cell in voxel_map.named and (latest := body.now.last_dig) != before and latest and latest.cell == cell:
                voxel_map.own_blocks.discard(cell)
                return  # what falls or flows into the cell is not what was asked for
            if voxel_map.at(*cell) == AIR and not voxel_map.wading:
                voxel_map.own_blocks.discard(cell)
                if body.now.masked:
                    if cell[1] > body.now.y + 0.5 and body.surface is not None:
                        yield from body.inspect((cell[0], cell[1] + 1, cell[2]))  # the new ceiling may be ore, or water
                    yield from _plug_leak(body, cell)
                for _ in range(12 if FALLS[voxel_map.at(cell[0], cell[1] + 1, cell[2])] else 0):
                    yield NOOP
        else:
            misses += 1
            other = next((seen for seen in avoid_players.others(body) if seen.id == body.now.aim.entity), None)
            if other and depth < 2 and flat_distance(other.pos, body.now.pos) < 0.45:
                yield from _part_from(body, other)
                raise Stuck("another player stood in the same place")
            if other:
                yield from _wait_or_give_way(body, cell)
            elif body.now.aim.entity and voxel_map.careful:
                reason = "a mob is in the way"
                yield from (NOOP for _ in range(10))
            elif body.now.aim.entity:  # an animal is in the way, and a slap sends it off
                yield Action(keys.ATTACK)
    reason = voxel_map.forbids(cell) or reason
    voxel_map.ban(cell)
    raise Stuck(f"could not dig the {blocks.NAMES[voxel_map.at(*cell)]} at {cell}: {reason}")


def _floored(body: Body, cell: Cell) -> bool:
    return bool(SOLID[body.map.at(cell[0], cell[1] - 1, cell[2])])


def scaffold(body: Body) -> str:
    """The item to bridge and pillar with, or "" if none can be spared."""
    return next(iter(body.spare_blocks()), "")


def becomes(item: str) -> np.ndarray:
    """The states that an item becomes when it is placed, or poured."""
    return np.arange(256) == POURS[item] if item in POURS else placed_states(item)


def click_points(body: Body, cell: Cell, eye: Vec, on_floor: bool, sneaking: bool = False) -> list[Vec]:
    """Points in clear view that, clicked, put a block in a cell."""
    voxel_map = body.map
    points = []
    if (state := voxel_map.at(*cell)) not in (AIR, UNKNOWN) and not FLUID[state]:
        points.append(voxel_map.aim(eye, cell))
    for step in FACES[:1] if on_floor else FACES:
        support = (cell[0] + step[0], cell[1] + step[1], cell[2] + step[2])
        if SOLID[state := voxel_map.at(*support)] and (sneaking or not ANSWERS_CLICKS[state]):
            axis = [abs(d) for d in step].index(1)
            points.append(voxel_map.aim(eye, support, 2 * axis + (step[axis] < 0)))
    return [point for hidden, point, _ in points if not hidden]


def place(body: Body, cell: Cell, item: str, buttons: int = 0, on_floor: bool = False) -> Routine[None]:
    """Put a held item in a cell, jumping for a view of a face if there is no other way.

    Args:
        body: The player, who must be in reach of the cell.
        cell: Where the block is to go. What is there is dug first.
        item: The item.
        buttons: Buttons to hold throughout, such as SNEAK.
        on_floor: Whether it must go on top of the block below.

    Raises:
        Stuck: With the reason, if it cannot be done.
    """
    voxel_map = body.map
    wanted = becomes(item)
    sneaking = bool(buttons & keys.SNEAK)
    reason = "no face that it could go against is in view"

    def lands(aim: CrosshairTarget) -> bool:
        if aim.cell is None or REPLACEABLE[aim.state]:
            return aim.cell == cell
        beyond = tuple(a + b for a, b in zip(aim.cell, aim.normal, strict=True))
        return beyond == cell and (sneaking or not ANSWERS_CLICKS[aim.state]) and (aim.normal[1] > 0 or not on_floor)

    if not REPLACEABLE[state := voxel_map.at(*cell)] and state != UNKNOWN:
        yield from dig(body, cell)
    yield from body.hold(item, buttons)
    # Noted before the click, since the block's appearing may end the option and this routine with it.
    voxel_map.own_blocks.add(cell)
    for attempt in range(5):
        x, y, z = body.eye
        if points := click_points(body, cell, (x, y, z), on_floor, sneaking):
            if (yield from point_at(body, points[attempt % len(points)], lands, buttons)):
                reason = "it does not fit there, or has nothing firm to hold it"
                yield Action(buttons | keys.USE)
                yield from body.settle(buttons)
        elif not buttons and (points := click_points(body, cell, (x, y + JUMP_HEIGHT, z), on_floor)):
            point = points[attempt % len(points)]
            yield from point_at(body, (point[0], point[1] - JUMP_HEIGHT, point[2]), lambda _: False)
            yield from click_in_midair(body, lambda: lands(body.now.aim))
        else:
            yield from point_at(body, (cell[0] + 0.5, cell[1] + 0.2, cell[2] + 0.5), lambda _: False, buttons)
        if wanted[voxel_map.at(*cell)] or (item in POURS and body.now.held != item):
            return
        yield Action(buttons)
    voxel_map.own_blocks.discard(cell)
    raise Stuck(f"could not place {item} at {cell}: {reason}")


def click_in_midair(body: Body, ready: Callable[[], bool]) -> Routine[None]:
    """Jump, and click once when `ready`, or with a delay at the top of the jump; then land."""
    yield Action(keys.JUMP)
    for tick in range(1, 10):
        is_time = tick == 5 if body.delay else ready()
        if is_time:
            yield Action(keys.USE)
            break
        yield NOOP
    yield from body.settle()
    for _ in range(20):
        if body.now.on_ground:
            return
        yield NOOP


def use_block(body: Body, cell: Cell) -> Routine[None]:
    """Click the use button on a block."""
    for attempt in range(4):
        hidden, point, blocker = body.map.aim(body.eye, cell, attempt=attempt)
        if hidden == OUT_OF_REACH:
            break
        if hidden:
            yield from dig(body, blocker)
        elif (yield from point_at(body, point, lambda aim: aim.cell == cell)):
            yield Action(keys.USE)
            yield NOOP
            yield from body.settle()
            return
    raise Stuck(f"could not reach the {blocks.NAMES[body.map.at(*cell)]} at {cell}")


def place_nearby(body: Body, item: str) -> Routine[Cell]:
    """Put a block on any free floor in reach, digging out a niche if there is none.

    Returns:
        The cell that it went in.
    """
    x, y, z = body.cell
    yield from body.stand_at(x + 0.5, z + 0.5)
    around = [(dx, dz) for dx in range(-2, 3) for dz in range(-2, 3) if dx or dz]
    around.sort(key=lambda step: (abs(step[0]) + abs(step[1]), body.keys_toward(*step) != keys.FORWARD))
    spots = [(x + dx, y + dy, z + dz) for dy in (0, 1, -1) for dx, dz in around]
    niches = [(x + dx, y + dy, z + dz) for dy in (1, 0) for dx, dz in SIDES]
    for looked in (False, True):
        free = [spot for spot in spots if REPLACEABLE[body.map.at(*spot)] and click_points(body, spot, body.eye, True)]
        for spot in free[:4] + [niche for niche in niches if looked and body.map.may_dig(niche)]:
            try:
                yield from place(body, spot, item)
            except Stuck:
                continue
            return spot
        yield from body.look_around(40)
    raise Stuck(f"no room to place {item}: no floor in reach is free, and no wall may be dug")


def use_fluid(body: Body, cell: Cell, face: int = -1) -> Routine[None]:
    """Click on water or lava, which the crosshair passes through, and so cannot confirm."""
    for attempt in range(3):
        hidden, point, blocker = body.map.aim(body.eye, cell, face, attempt)
        if hidden == OUT_OF_REACH:
            break
        if not hidden:
            yield from point_at(body, point, lambda _: False)
            yield Action(keys.USE)
            yield from body.settle()
            return
        yield from dig(body, blocker)
    raise Stuck(f"could not reach the {blocks.NAMES[body.map.at(*cell)]} at {cell}")
