"""What the teacher does from where it stands: aiming, digging, and building under its own feet."""

import math

from hewer._jit.compiler import inline, kernel
from hewer.core import blocks
from hewer.core.action import ATTACK
from hewer.core.blocks import REPLACEABLE, UNKNOWN
from hewer.core.geometry import Cell, Vec
from hewer.core.rules import TOOL_CLASSES
from hewer.policies.skills import moves
from hewer.policies.skills.frame_grid import bearing, heading, wrapped
from hewer.policies.skills.memory.record import Memory, eye_to, turn_to, wear
from hewer.policies.skills.teacher import ground
from hewer.policies.skills.teacher.ground import A_BLOCK, BLOCKS, Mind, at, may_dig

_HAND_FOR = blocks.table(
    lambda name, _: next(
        (n for n, hand in enumerate(moves.HANDS) if hand == TOOL_CLASSES[blocks.TOOL[blocks.BLOCK[name]]]), moves.GIVEN
    )
)


@inline
def speed_of(m: Memory) -> float:
    return math.hypot(m.told.vx, m.told.vz)


@inline
def aims_at(t: Mind, cell: Cell) -> bool:
    return t.aims_at == A_BLOCK and (t.aim_x, t.aim_y, t.aim_z) == cell


@inline
def would_fill(t: Mind, cell: Cell) -> bool:
    return t.aims_at == A_BLOCK and (t.put_x, t.put_y, t.put_z) == cell


@kernel
def face(t: Mind, m: Memory, point: Vec) -> float:
    """Turn to a point. Returns by how many blocks the crosshair misses it."""
    t.down, t.right = turn_to(m, point)
    t.doing = ground.AIMING
    aside = t.right * math.cos(math.radians(m.told.pitch))
    return math.radians(math.hypot(t.down, aside)) * eye_to(m, point)


@kernel
def click(t: Mind, button: int) -> None:
    """The camera moves before a click lands, so it is held still."""
    t.click, t.down, t.right = button, 0.0, 0.0


@kernel
def hack(t: Mind) -> None:
    """Dig what is under the crosshair."""
    click(t, moves.ATTACK_CLICK)
    t.doing = ground.DIGGING
    t.hand = moves.GIVEN if t.wanted[t.aim_state] else _HAND_FOR[t.aim_state]


@kernel
def strike(t: Mind, m: Memory, cell: Cell, point: Vec) -> None:
    """Aim at a point of a block, and dig once the crosshair is well on it, or on grass in front of it."""
    miss = face(t, m, point)
    steady = speed_of(m) < 0.1
    if aims_at(t, cell) and steady and (miss < 0.35 or int(m.told.keys) & ATTACK):
        hack(t)
    elif miss < 0.2 and steady:
        clear_grass(t)


@kernel
def clear_grass(t: Mind) -> None:
    if t.aims_at == A_BLOCK and REPLACEABLE[t.aim_state]:
        hack(t)


@kernel
def shuffle(t: Mind, m: Memory, x: float, z: float, tolerance: float) -> bool:
    """Step toward a point that is very near, without turning. Returns whether it will come to rest there."""
    told = m.told
    dx, dz = x - told.x - 1.2 * told.vx, z - told.z - 1.2 * told.vz
    along_x, along_z = heading(told.yaw)
    ahead, right = dx * along_x + dz * along_z, dz * along_x - dx * along_z
    t.ahead = (ahead > tolerance) - (ahead < -tolerance)
    t.aside = (right > tolerance) - (right < -tolerance)
    return t.ahead == 0 and t.aside == 0


@kernel
def dig_down(t: Mind, m: Memory) -> None:
    x, z = ground.standing_on(t, m)
    if not BLOCKS[at(t, m.centre_x, m.level - 1, m.centre_z)]:
        x, z = m.centre_x, m.centre_z
    shuffle(t, m, x + 0.5, z + 0.5, 0.13)
    t.down, t.doing = 0.0 if m.told.pitch > 88 else 100 - m.told.pitch, ground.AIMING
    underfoot = aims_at(t, (x, m.level - 1, z)) or aims_at(t, (x, m.level, z))
    if m.told.pitch > 84 and underfoot:
        hack(t)


@kernel
def pillar(t: Mind, m: Memory) -> bool:
    """Jump and build underfoot, after making room overhead. Returns whether that can be done."""
    told = m.told
    x, y, z = m.centre_x, m.level, m.centre_z
    overhead = at(t, x, y + 2, z)
    walls = 0
    for dx, dz in blocks.SIDES:
        walls += BLOCKS[at(t, x + dx, y + 1, z + dz)]
    roofed = BLOCKS[overhead] or (overhead == UNKNOWN and (walls > 1 or wear(m, told.x, told.z) > 4))
    if told.in_water or (BLOCKS[overhead] and not may_dig(t, m, x, y + 2, z)):
        return False
    shuffle(t, m, x + 0.5, z + 0.5, 0.17)
    t.doing = ground.PILLARING
    # While it is looking up, it digs as high as it can reach.
    digs_on = told.pitch < -80 and t.aims_at == A_BLOCK and t.aim_y > y + 1 and may_dig(t, m, t.aim_x, t.aim_y, t.aim_z)
    if digs_on:
        hack(t)
    elif roofed:
        t.down = -100 - told.pitch
    else:
        t.hand = moves.BLOCK
        t.down = 0.0 if told.pitch > 88 else 100 - told.pitch
        t.jump = told.pitch > 75 and not (t.ahead or t.aside)
        if told.pitch > 84 and aims_at(t, (x, y, z)) and not REPLACEABLE[t.aim_state]:
            hack(t)  # a flower
        elif told.pitch > 84 and told.y > y + 1 and would_fill(t, (x, y, z)):
            click(t, moves.USE_CLICK)
    return True


@kernel
def bridge(t: Mind, m: Memory, gap: Cell, way: tuple[int, int], hand: int) -> None:
    """Crouch, back over the edge, and build against the side of the block underfoot."""
    told = m.told
    t.doing, t.hand, t.pace = ground.BRIDGING, hand, moves.SNEAKING
    t.down = 80 - told.pitch
    t.right = wrapped(bearing(float(-way[0]), float(-way[1])) - told.yaw)
    if abs(t.right) < 35:
        shuffle(t, m, gap[0] + 0.5, gap[2] + 0.5, 0.15)
    if would_fill(t, gap) and told.pitch > 60:
        click(t, moves.USE_CLICK)
