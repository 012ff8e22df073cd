"""Digging, placing and using one block. The crosshair is confirmed before every swing and click."""

from collections.abc import Callable

from hewer.core import action as keys
from hewer.core import blocks, items
from hewer.core.action import NOOP, Action
from hewer.core.blocks import AIR, FALLS, FLUID, LOG, REPLACEABLE, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell, Vec
from hewer.core.options import OptionFailed
from hewer.core.options.interaction import placed_states
from hewer.core.percept import CrosshairTarget, VisibleEntity, flat_distance
from hewer.core.rules import ITEM
from hewer.policies.scripted.body import Body, Routine, Stuck, bearing
from hewer.policies.scripted.navigation import avoid_players
from hewer.policies.scripted.navigation.aim import OUT_OF_REACH
from hewer.policies.scripted.navigation.voxel_map import SCAFFOLD, best_tool

FACES = ((0, -1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0))
ANSWERS_CLICKS = blocks.any_of("chest", "furnace", "door", "white_bed", "oak_fence_gate", "oak_trapdoor")
_JUMP_HEIGHT = 1.15


def point_at(bot: Body, point: Vec, on_it: Callable[[CrosshairTarget], bool], buttons: int = 0) -> Routine[bool]:
    """Turn toward a point until the crosshair passes a test. Returns whether it did."""
    still = 0
    for _ in range(45 + 3 * bot.delay):
        steady = abs(bot.now.moved[0]) + abs(bot.now.moved[2]) < 0.06 and still >= bot.delay
        if steady and on_it(bot.now.aim):
            return True
        action = bot.face(point, buttons)
        still = 0 if action.yaw or action.pitch else still + 1
        if steady and still > bot.delay + 1:
            break
        yield action
    return False


def _take_tool(bot: Body, tool: str | None) -> Routine[None]:
    if tool:
        yield from bot.hold(tool)
    elif items.TOOL[ITEM[bot.now.held]]:
        spare = [slot for slot, item in enumerate(bot.now.obs["item_ids"][: items.HOTBAR]) if not items.TOOL[item]]
        if spare:
            yield Action(keys.HOTBAR_1 << spare[0])


def _swing(bot: Body, cell: Cell, point: Vec, tool: str | None) -> Routine[None]:
    state = bot.now.aim.state
    tool = tool or best_tool(bot.now, state)
    if blocks.HARDNESS[state] > 0 or tool:
        yield from _take_tool(bot, tool)
    had = bot.now.count(tool) if tool else 0
    for _ in range(int(min(30 + 25 / max(items.DIG_RATE[ITEM[bot.now.held], state], 1e-3), 1500))):
        if bot.now.aim.cell != cell:
            break
        # A swimmer bobs, and a block starts afresh whenever the crosshair slips off it.
        yield Action(keys.ATTACK) if bot.now.on_ground else bot.face(point, keys.ATTACK)
        if blocks.HARDNESS[state] == 0:
            yield from bot.settle()
    # Going on would mean digging slowly, or spending a dear pickaxe on stone; the planner may know better.
    if tool and had and tool.endswith("pickaxe") and not (bot.now.count(tool) or bot.now.count("stone_pickaxe")):
        raise OptionFailed(f"the {tool} wore out")


def _plug_leak(bot: Body, cell: Cell) -> Routine[None]:
    """Digging has laid bare some water or lava that the camera could not show: put a block back."""
    x, y, z = cell
    if any(FLUID[bot.chart.at(x + dx, y + dy, z + dz)] for dx, dy, dz in ((0, 0, 0), *FACES[1:])):
        if scaffold(bot):
            bot.state = "plugging a leak"
            yield from place(bot, cell, scaffold(bot))
        raise Stuck("met water or lava while digging")


def _part_from(bot: Body, other: VisibleEntity) -> Routine[None]:
    """Two in one shaft see only each other, until they stand against opposite walls. Then each cuts its own way out."""
    (dx, dz), (x, y, z) = avoid_players.side_away_from(bot, other), bot.cell
    bot.state, outward = "parting company", bot.turn(bearing(dx, dz), 0)
    for _ in range(120):
        if not (outward.yaw or outward.pitch or bot.now.aim.entity):
            break
        outward = bot.turn(bearing(dx, dz), 0)
        yield outward._replace(buttons=bot.keys_toward(dx, dz, outward.yaw))
    for cell in ((x + dx, y + 1, z + dz), (x + dx, y, z + dz)):
        if SOLID[bot.chart.at(*cell)] and _floored(bot, (x + dx, y, z + dz)):
            yield from dig(bot, cell, depth=2)
            yield from bot.stand_at(x + 0.5 + 1.2 * dx, z + 0.5 + 1.2 * dz)


def _wait_or_give_way(bot: Body, cell: Cell) -> Routine[None]:
    """By the toss of a coin, since two bots who reason alike would block each other at one tree after another."""
    if bot.random.random() < 0.5:
        yield from (NOOP for _ in range(40))
        return
    for dy in range(-6, 7):
        bot.chart.ban((cell[0], cell[1] + dy, cell[2]))
    raise Stuck("another player is digging here")


def dig(bot: Body, cell: Cell, tool: str | None = None, depth: int = 0) -> Routine[None]:
    """Break one block, and first any leaves, plants or earth that hide it."""
    chart, misses, reason = bot.chart, 0, "the crosshair cannot be brought onto it"
    for _ in range(24):
        state = chart.at(*cell)
        if state == AIR or FLUID[state]:
            return
        if not chart.may_dig(cell):
            break
        if (cell[0], cell[1] + 1, cell[2]) == bot.cell and not _floored(bot, cell):
            reason = "the player stands on it, over a drop"
            break
        hidden, point, blocker = chart.aim(bot.eye, cell, attempt=misses)
        if hidden == OUT_OF_REACH:
            reason = "it is out of reach"
            break
        if misses > 4:
            break
        if hidden:
            if depth > 1 or (LOG[chart.at(*blocker)] and blocker[::2] != cell[::2]):
                reason = f"it is behind the {blocks.NAMES[chart.at(*blocker)]} at {blocker}"
                break
            yield from dig(bot, blocker, depth=depth + 1)
        elif (yield from point_at(bot, point, lambda aim: aim.cell == cell)):
            if not chart.may_dig(cell):
                break
            yield from _swing(bot, cell, point, tool)
            if chart.at(*cell) == AIR and not chart.wading:
                chart.mine.discard(cell)
                if bot.now.masked:
                    if cell[1] > bot.now.y + 0.5 and bot.surface is not None:
                        yield from bot.inspect((cell[0], cell[1] + 1, cell[2]))  # the new ceiling may be ore, or water
                    yield from _plug_leak(bot, cell)
                for _ in range(12 if FALLS[chart.at(cell[0], cell[1] + 1, cell[2])] else 0):
                    yield NOOP
        else:
            misses += 1
            other = next((seen for seen in avoid_players.others(bot) if seen.id == bot.now.aim.entity), None)
            if other and depth < 2 and flat_distance(other.pos, bot.now.pos) < 0.45:
                yield from _part_from(bot, other)
                raise Stuck("another player stood in the same place")
            if other:
                yield from _wait_or_give_way(bot, cell)
            elif bot.now.aim.entity:  # an animal is in the way, and a slap sends it off
                yield Action(keys.ATTACK)
    reason = chart.forbids(cell) or reason
    chart.ban(cell)
    raise Stuck(f"could not dig the {blocks.NAMES[chart.at(*cell)]} at {cell}: {reason}")


def _floored(bot: Body, cell: Cell) -> bool:
    return bool(SOLID[bot.chart.at(cell[0], cell[1] - 1, cell[2])])


def scaffold(bot: Body) -> str:
    return next((item for item in SCAFFOLD if item != bot.keep and bot.now.count(item)), "")


def click_points(bot: Body, cell: Cell, eye: Vec, on_floor: bool, sneaking: bool = False) -> list[Vec]:
    """Points in clear view that, clicked, put a block in a cell."""
    chart, points = bot.chart, []
    if (state := chart.at(*cell)) not in (AIR, UNKNOWN) and not FLUID[state]:
        points.append(chart.aim(eye, cell))
    for step in FACES[:1] if on_floor else FACES:
        support = (cell[0] + step[0], cell[1] + step[1], cell[2] + step[2])
        if SOLID[state := chart.at(*support)] and (sneaking or not ANSWERS_CLICKS[state]):
            axis = [abs(d) for d in step].index(1)
            points.append(chart.aim(eye, support, 2 * axis + (step[axis] < 0)))
    return [point for hidden, point, _ in points if not hidden]


def place(bot: Body, cell: Cell, item: str, buttons: int = 0, on_floor: bool = False) -> Routine[None]:
    """Put a held item in a cell, jumping for a view of a face if there is no other way."""
    chart, wanted, sneaking = bot.chart, placed_states(item), bool(buttons & keys.SNEAK)
    reason = "no face that it could go against is in view"

    def lands(aim: CrosshairTarget) -> bool:
        if aim.cell is None or REPLACEABLE[aim.state]:
            return aim.cell == cell
        beyond = tuple(a + b for a, b in zip(aim.cell, aim.normal, strict=True))
        return beyond == cell and (sneaking or not ANSWERS_CLICKS[aim.state]) and (aim.normal[1] > 0 or not on_floor)

    if not REPLACEABLE[state := chart.at(*cell)] and state != UNKNOWN:
        yield from dig(bot, cell)
    yield from bot.hold(item, buttons)
    # Noted before the click, since the block's appearing may end the option and this routine with it.
    chart.mine.add(cell)
    for attempt in range(5):
        x, y, z = bot.eye
        if points := click_points(bot, cell, (x, y, z), on_floor, sneaking):
            if (yield from point_at(bot, points[attempt % len(points)], lands, buttons)):
                reason = "it does not fit there, or has nothing firm to hold it"
                yield Action(buttons | keys.USE)
                yield from bot.settle(buttons)
        elif not buttons and (points := click_points(bot, cell, (x, y + _JUMP_HEIGHT, z), on_floor)):
            point = points[attempt % len(points)]
            yield from point_at(bot, (point[0], point[1] - _JUMP_HEIGHT, point[2]), lambda _: False)
            yield from click_in_midair(bot, lambda: lands(bot.now.aim))
        else:
            yield from point_at(bot, (cell[0] + 0.5, cell[1] + 0.2, cell[2] + 0.5), lambda _: False, buttons)
        if wanted[chart.at(*cell)]:
            return
        yield Action(buttons)
    chart.mine.discard(cell)
    raise Stuck(f"could not place {item} at {cell}: {reason}")


def click_in_midair(bot: Body, ready: Callable[[], bool]) -> Routine[None]:
    """Jump, and click once when `ready`, or with a delay at the top of the jump; then land."""
    yield Action(keys.JUMP)
    for tick in range(1, 10):
        if tick == 5 if bot.delay else ready():
            yield Action(keys.USE)
            break
        yield NOOP
    yield from bot.settle()
    for _ in range(20):
        if bot.now.on_ground:
            return
        yield NOOP


def use_block(bot: Body, cell: Cell) -> Routine[None]:
    """Click the use button on a block."""
    for attempt in range(4):
        hidden, point, blocker = bot.chart.aim(bot.eye, cell, attempt=attempt)
        if hidden == OUT_OF_REACH:
            break
        if hidden:
            yield from dig(bot, blocker)
        elif (yield from point_at(bot, point, lambda aim: aim.cell == cell)):
            yield Action(keys.USE)
            yield NOOP
            yield from bot.settle()
            return
    raise Stuck(f"could not reach the {blocks.NAMES[bot.chart.at(*cell)]} at {cell}")


def place_nearby(bot: Body, item: str) -> Routine[Cell]:
    """Put a block on any free floor in reach, digging out a niche if there is none."""
    x, y, z = bot.cell
    yield from bot.stand_at(x + 0.5, z + 0.5)
    around = [(dx, dz) for dx in range(-2, 3) for dz in range(-2, 3) if dx or dz]
    around.sort(key=lambda step: (abs(step[0]) + abs(step[1]), bot.keys_toward(*step) != keys.FORWARD))
    spots = [(x + dx, y + dy, z + dz) for dy in (0, 1, -1) for dx, dz in around]
    niches = [(x + dx, y + dy, z + dz) for dy in (1, 0) for dx, dz in SIDES]
    for looked in (False, True):
        free = [spot for spot in spots if REPLACEABLE[bot.chart.at(*spot)] and click_points(bot, spot, bot.eye, True)]
        for spot in free[:4] + [niche for niche in niches if looked and bot.chart.may_dig(niche)]:
            try:
                yield from place(bot, spot, item)
            except Stuck:
                continue
            return spot
        yield from bot.look_around(40)
    raise Stuck(f"no room to place {item}: no floor in reach is free, and no wall may be dug")


def use_fluid(bot: Body, cell: Cell) -> Routine[None]:
    """Click on water or lava, which the crosshair passes through, and so cannot confirm."""
    for attempt in range(3):
        hidden, point, blocker = bot.chart.aim(bot.eye, cell, attempt=attempt)
        if hidden == OUT_OF_REACH:
            break
        if not hidden:
            yield from point_at(bot, point, lambda _: False)
            yield Action(keys.USE)
            yield from bot.settle()
            return
        yield from dig(bot, blocker)
    raise Stuck(f"could not reach the {blocks.NAMES[bot.chart.at(*cell)]} at {cell}")
