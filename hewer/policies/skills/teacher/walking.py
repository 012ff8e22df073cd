"""How the teacher gets about. It plans no path: it tries each direction for a few blocks, and shuns trodden ground."""

import math

from hewer._jit.compiler import inline, kernel
from hewer.core.action import FORWARD
from hewer.core.blocks import BASE, LEAVES, MIN_TIER, REPLACEABLE, SIDES, WATER
from hewer.core.geometry import Vec
from hewer.policies.scripted.navigation.move_costs import HARMFUL, OPENS
from hewer.policies.skills import moves
from hewer.policies.skills.frame_grid import axis_nearest, bearing, heading, wrapped
from hewer.policies.skills.memory.record import DIRECTIONS, Memory, flat_to, wear
from hewer.policies.skills.teacher import ground, hands
from hewer.policies.skills.teacher.ground import (
    A_BLOCK,
    BLOCKS,
    DEADLY,
    DOUBTFUL,
    WALL,
    Mind,
    at,
    landing,
    may_dig,
    standing_on,
)

GAZE = 18.0
"""The pitch at which it walks."""
SIGHT = 5.0
_STRIDE = 0.4
_SHOULDERS = (0.22, 0.295)
"""Half its width, as it reckons at first, and once it has been held up. A walker slides past what it only brushes."""
_NEVER = 99.0
NO_WORK, WAY_OUT, ANY_WORK = range(3)
"""What `approach` may do where walking comes no nearer: nothing; get out of a pit or a thicket; dig and build."""


@kernel
def _enter(t: Mind, x: float, z: float, level: int, aside: tuple[float, float]) -> int:
    """`landing` for a body of some width."""
    middle = landing(t, math.floor(x), level, math.floor(z))
    for side in (-1, 1):
        if HARMFUL[at(t, math.floor(x + 2 * side * aside[0]), level, math.floor(z + 2 * side * aside[1]))]:
            return DEADLY  # to brush a cactus hurts
        i, k = math.floor(x + side * aside[0]), math.floor(z + side * aside[1])
        if (i != math.floor(x) or k != math.floor(z)) and middle != DEADLY:
            beside = landing(t, i, level, k)
            middle = beside if beside in (WALL, DEADLY) or (beside > level and middle >= 0) else middle
    return middle


@kernel
def trial(t: Mind, m: Memory, yaw: float, limit: float, goal: Vec, climb: float) -> tuple[float, float, float, float]:
    """Walk along a yaw in the mind. `climb` is what a block of height counts for in the gap to the goal.

    Returns:
        How far it gets; the least gap on the way; the least cost of a stop on the way; and how far off the first
        step up is, or as a negative number the first drop of unknown depth.
    """
    dx, dz = heading(yaw)
    shoulder = _SHOULDERS[int(wear(m, m.told.x, m.told.z) > 2)]
    level = m.level
    run, least, cost, first, toll = 0.0, _NEVER * 9, _NEVER * 9, _NEVER, 0.0
    column = m.centre_x, m.centre_z
    while run < limit:
        x, z = m.told.x + (run + _STRIDE) * dx, m.told.z + (run + _STRIDE) * dz
        rests = _enter(t, x, z, level, (shoulder * dz, -shoulder * dx))
        if rests in (WALL, DEADLY) or (rests > level and BLOCKS[at(t, column[0], level + 2, column[1])]):
            break
        run += _STRIDE
        if first == _NEVER and (rests > level or rests == DOUBTFUL):
            first = run if rests > level else -run
        column = math.floor(x), math.floor(z)
        toll += 0.5 * max(level - rests - 1, 0) if rests >= 0 else 0.0
        level = (
            max(landing(t, column[0], level, column[1]), level) if rests > level else rests if rests >= 0 else level - 1
        )
        toll += 0.25 * (BASE[at(t, column[0], level, column[1])] == WATER) * (not m.told.in_water)
        gap = min(math.hypot(goal[0] - x, goal[2] - z), _NEVER * 8) + climb * abs(goal[1] - level)
        least = min(least, gap)
        if run > 0.7:
            cost = min(cost, gap + 0.2 * run + toll + 0.8 * max(min(wear(m, x, z), 8.0) - 0.8, 0.0))
        if rests == DOUBTFUL:
            run = max(run, limit) if run > 1.5 else run
    return run, least, cost, first


@kernel
def _by_a_drop(t: Mind, m: Memory) -> bool:
    for dx, dz in SIDES:
        x, z = math.floor(m.told.x + 0.9 * dx), math.floor(m.told.z + 0.9 * dz)
        if landing(t, x, m.level, z) == DEADLY and not BLOCKS[at(t, x, m.level, z)]:
            return True
    return False


@kernel
def walk(t: Mind, m: Memory, yaw: float, blocks_to_go: float, gaze: float) -> None:
    """Turn to a yaw and a pitch, and walk once roughly facing that way."""
    told = m.told
    t.right = t.way = wrapped(yaw - told.yaw)
    t.down = gaze - told.pitch
    t.doing = ground.WALKING
    if abs(t.right) > (65 if blocks_to_go > 1.2 else 40):
        return
    aside = (t.right > 28) - (t.right < -28)
    run, _, _, first = trial(t, m, told.yaw + 45 * aside, 3.5, (0.0, 0.0, 0.0), 0.0)
    dx, dz = heading(told.yaw + 45 * aside)
    if landing(t, math.floor(told.x + 0.6 * dx), m.level, math.floor(told.z + 0.6 * dz)) == DEADLY and abs(t.right) > 8:
        return
    t.ahead, t.aside = 1, aside
    level_ground = abs(first) > 1.3 and landing(t, math.floor(told.x + dx), m.level, math.floor(told.z + dz)) >= m.level
    if -1.3 < first < 0:
        t.down = 62 - told.pitch
        t.pace = moves.SNEAKING if told.pitch < 50 else moves.WALKING
    elif (level_ground or run < 1.3) and not 0 < first < 1.3 and told.on_ground and _by_a_drop(t, m):
        t.pace = moves.SNEAKING
    elif run > 3 and blocks_to_go > 3 and not aside and not -3 < first < 0:
        t.pace = moves.SPRINTING
    t.jump = 0 < first < min(1.3, blocks_to_go + 0.5)
    pressing = int(told.keys) & FORWARD and hands.speed_of(m) < 0.04
    if pressing and t.aims_at == A_BLOCK and OPENS[t.aim_state] and t.aim_distance < 1.3:
        hands.click(t, moves.USE_CLICK)


@kernel
def dig_through(t: Mind, m: Memory, x: int, z: int, way: tuple[int, int]) -> bool:
    """Clear the next column, the head's cell first."""
    for up in (1, 0):
        y = m.level + up
        state = at(t, x, y, z)
        if BLOCKS[state]:
            if not may_dig(t, m, x, y, z) or (MIN_TIER[state] >= 0 and not m.told.has_pickaxe and not m.told.pointed):
                return False
            point = (x + 0.5 - 0.45 * way[0], y + (0.3 if up else 0.65), z + 0.5 - 0.45 * way[1])
            hands.strike(t, m, (x, y, z), point)
            return True
    return False


@kernel
def _work(t: Mind, m: Memory, goal: Vec, rise: float, work: int, enclosed: bool) -> bool:
    """Dig or build toward a goal. Returns whether there is anything to be done."""
    told = m.told
    flat = flat_to(m, goal)
    builds = told.builds > 0 and told.has_block > 0
    x, z = standing_on(t, m)
    if work == ANY_WORK and abs(rise) > max(flat, 0.9):
        if rise > 0:
            return builds and hands.pillar(t, m)
        if may_dig(t, m, x, m.level - 1, z) and not told.in_water:
            hands.dig_down(t, m)
            return True
    way = axis_nearest(goal[0] - x - 0.5, goal[2] - z - 0.5)
    i, k = x + way[0], z + way[1]
    ahead = landing(t, i, m.level, k)
    if ahead > m.level and BLOCKS[at(t, x, m.level + 2, z)]:
        ahead = WALL
    if ahead == WALL:
        thicket = LEAVES[at(t, i, m.level, k)] or LEAVES[at(t, i, m.level + 1, k)]
        tunnels = work == ANY_WORK and not told.pointed
        climbs = rise > 1.5 or (not tunnels and rise > -1.5 and (flat > 12 if work == ANY_WORK else enclosed))
        thicket = thicket or LEAVES[at(t, x, m.level + 2, z)]
        if builds and climbs and not (thicket and told.digs) and hands.pillar(t, m):
            return True
        return (work == ANY_WORK or enclosed or thicket) and dig_through(t, m, i, k, way)
    if work != ANY_WORK or flat < 0.8:
        return False
    if ahead == DEADLY:
        gap = (i, m.level - 1, k)
        is_worth_it = builds and told.pointed and flat < 16 and rise > -1.5 and not told.in_water
        if is_worth_it and REPLACEABLE[at(t, i, m.level - 1, k)] and not BLOCKS[at(t, i, m.level, k)]:
            hands.bridge(t, m, gap, way, moves.BLOCK)
            return True
        return False
    if builds and told.pointed and told.pitch > 65 and landing(t, i + way[0], m.level, k + way[1]) == DEADLY:
        hands.bridge(t, m, (i + way[0], m.level - 1, k + way[1]), way, moves.BLOCK)  # there is no need to turn round
        return True
    walk(t, m, bearing(i + 0.5 - told.x, k + 0.5 - told.z), 1.5, GAZE)
    return True


@kernel
def is_open(t: Mind, m: Memory, goal: Vec, stop: float) -> bool:
    """Whether it could walk straight until it is within some blocks of a point."""
    needed = min(flat_to(m, goal) - stop, SIGHT)
    return trial(t, m, bearing(goal[0] - m.told.x, goal[2] - m.told.z), needed, goal, 0.0)[0] >= needed


@kernel
def approach(t: Mind, m: Memory, goal: Vec, stop: float, climb: float, work: int, gaze: float) -> None:
    """Make for a point. With a `climb` of 0, its height is no matter."""
    told = m.told
    flat = flat_to(m, goal)
    rise = goal[1] - m.level if climb else 0.0
    here = flat + climb * abs(rise)
    trodden = wear(m, told.x, told.z)
    direct = bearing(goal[0] - told.x, goal[2] - told.z)
    run, least, _, _ = trial(t, m, direct, min(flat - stop, SIGHT), goal, climb)
    if flat > stop and run >= min(flat - stop, SIGHT) and least < here and trodden < 4:
        walk(t, m, direct, flat - stop, gaze)
        return
    best, lowest, longest, best_run = 0.0, 1e9, 0.0, 0.0
    for n in range(DIRECTIONS):
        turn = wrapped(n * 360 / DIRECTIONS)
        run, gap, cost, _ = trial(t, m, told.yaw + turn, SIGHT, goal, climb)
        cost += abs(turn) / (120 if trodden < 7 else 25)  # so that it does not stand turning to and fro
        least, longest = min(least, gap), max(longest, run)
        if cost < lowest:
            best, lowest, best_run = turn, cost, run
    bridging = told.pitch > 65 and here - least < 1.7 and _by_a_drop(t, m)
    enclosed = longest < 2.5
    if (
        work
        and (here - least < 0.8 or bridging)
        and (trodden < 9 or enclosed)
        and _work(t, m, goal, rise, work, enclosed)
    ):
        return
    if work and enclosed and trodden > 6:
        ahead_x, ahead_z = heading(told.yaw)
        way = axis_nearest(ahead_x, ahead_z)
        if dig_through(t, m, m.centre_x + way[0], m.centre_z + way[1], way):
            return
    if best_run < 0.7:
        t.right, t.down, t.doing = 90.0, GAZE - told.pitch, ground.LOOKING
    else:
        walk(t, m, told.yaw + best, best_run, max(gaze, GAZE))


@inline
def along(m: Memory, dx: float, dz: float) -> Vec:
    """A point far off in a direction."""
    scale = 20 / max(math.hypot(dx, dz), 1e-6)
    return m.told.x + scale * dx, m.told.y, m.told.z + scale * dz


@kernel
def away_from(m: Memory, x: float, z: float) -> Vec:
    """A point that leads away from a place, or straight on if the player is at that place."""
    dx, dz = m.told.x - x, m.told.z - z
    ahead_x, ahead_z = heading(m.told.yaw)
    return along(m, dx + 1.5 * ahead_x, dz + 1.5 * ahead_z)
