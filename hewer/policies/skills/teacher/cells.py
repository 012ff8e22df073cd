"""How the teacher breaks, uses and fills the cell that a pointer names."""

from hewer._jit.compiler import kernel
from hewer.core.blocks import AIR, FLUID, HARDNESS, REPLACEABLE, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell, Vec, cell_of
from hewer.policies.skills import moves
from hewer.policies.skills.memory.record import Memory, eye_to, flat_to, lingering, pointer_of, turn_to, wear
from hewer.policies.skills.teacher import ground, hands
from hewer.policies.skills.teacher.ground import Mind, aim_point, at, first_in_the_way, may_dig
from hewer.policies.skills.teacher.walking import ANY_WORK, GAZE, NO_WORK, approach, away_from, is_open

_REACH = 4.2
_PATIENCE = 170
_FACES = ((0, -1, 0), *((dx, 0, dz) for dx, dz in SIDES), (0, 1, 0))


@kernel
def gaze_at(m: Memory, point: Vec) -> float:
    """The pitch at which to walk toward a point, which keeps the ground in view."""
    return min(max(turn_to(m, point)[0] + m.told.pitch, 0.0), 60.0) if flat_to(m, point) < 6 else GAZE


@kernel
def _can_stop(t: Mind, m: Memory, point: Vec, near: float) -> bool:
    """Whether a point is near, or is in reach and no step would bring it nearer."""
    flat = flat_to(m, point)
    return eye_to(m, point) < _REACH and (flat < near or not is_open(t, m, point, flat - 0.4))


@kernel
def _come_to(t: Mind, m: Memory, cell: Cell, point: Vec, near: float) -> None:
    """From close by, it walks round a block for a view of it, and does not dig its way in."""
    rise = cell[1] - m.level
    flat = flat_to(m, point)
    out_of_reach = not -3 < rise < 5
    feet = (point[0], float(cell[1] + (1 if rise < 0 else -3)), point[2])
    work = ANY_WORK if flat > 2.6 or out_of_reach else NO_WORK
    approach(t, m, feet, near if flat > near + 0.1 else 0.0, 0.7 * out_of_reach, work, gaze_at(m, point))


@kernel
def work_on_cell(t: Mind, m: Memory, breaks: bool) -> None:
    """Break the pointer's block, or use it."""
    told = m.told
    cell = cell_of(pointer_of(m))
    state = at(t, cell[0], cell[1], cell[2])
    point, first = aim_point(t, (told.x, m.eye, told.z), cell)
    near = 2.2 if SOLID[state] or state == UNKNOWN else 1.3
    trodden = wear(m, told.x, told.z)
    t.gives_up = lingering(m) > _PATIENCE
    if first == cell and _can_stop(t, m, point, near) and (trodden < 6 or hands.aims_at(t, cell)):
        miss = hands.face(t, m, point)
        if state == AIR or (breaks and (FLUID[state] or HARDNESS[state] < 0)):
            t.gives_up = miss < 0.3 and trodden > 1.5
        elif breaks:
            hands.strike(t, m, cell, point)
        elif hands.speed_of(m) < 0.15 and (miss < 0.35 if hands.aims_at(t, cell) else miss < 0.15 and FLUID[state]):
            hands.click(t, moves.USE_CLICK)
        elif miss < 0.2:
            hands.clear_grass(t)
    elif (
        first != cell
        and flat_to(m, point) < 2.6
        and lingering(m) > 50
        and may_dig(t, m, *first)
        and cell[1] < m.level + 5
    ):
        hands.strike(t, m, first, point)
    else:
        _come_to(t, m, cell, point, near - 0.2)


@kernel
def _best_face(t: Mind, m: Memory, cell: Cell) -> tuple[int, int]:
    """The face of a cell to build against from here, and one that there is at all. Either may be -1."""
    told = m.told
    x, y, z = cell
    best, some, squarest = -1, -1, 0.12
    for n in range(len(_FACES)):
        i, j, k = _FACES[n]
        beyond = at(t, x + i, y + j, z + k)
        if not (SOLID[beyond] or (n == 0 and beyond == UNKNOWN and m.level <= y <= m.level + 1)):
            continue
        some = n if some < 0 else some
        point = (x + 0.5 + 0.5 * i, y + 0.5 + 0.5 * j, z + 0.5 + 0.5 * k)
        squareness = ((point[0] - told.x) * i + (point[1] - m.eye) * j + (point[2] - told.z) * k) / eye_to(m, point)
        support = (x + i, y + j, z + k)
        is_better = squareness > squarest and (eye_to(m, point) < _REACH or y >= m.level)
        if is_better and first_in_the_way(t, (told.x, m.eye, told.z), point, support) == support:
            best, squarest = n, squareness
        if n == 0 and (best == 0 or not told.holds_solid):
            break
    return best, some


@kernel
def _build_on_top(t: Mind, m: Memory, cell: Cell) -> None:
    """The block beneath is higher than the eyes, so jump, or first climb."""
    told = m.told
    foot = (cell[0] + 0.5, float(cell[1]), cell[2] + 0.5)
    if flat_to(m, foot) > 1.6 or wear(m, told.x, told.z) > 9:
        approach(t, m, foot, 1.3, 0.0, NO_WORK, 10.0)
    elif cell[1] - m.level > 2:
        t.gives_up = not (told.builds and told.has_block and hands.pillar(t, m))
    else:
        miss = hands.face(t, m, (foot[0], foot[1] + m.eye - m.level - 2.7, foot[2]))
        t.jump, t.doing = miss < 0.4, ground.PLACING
        if hands.would_fill(t, cell) and miss < 0.4:
            hands.click(t, moves.USE_CLICK)


@kernel
def place(t: Mind, m: Memory) -> None:
    """Fill the pointer's cell with what is given."""
    told = m.told
    middle = pointer_of(m)
    x, y, z = cell = cell_of(middle)
    state = at(t, x, y, z)
    if state != UNKNOWN and not REPLACEABLE[state]:
        if may_dig(t, m, x, y, z):
            work_on_cell(t, m, True)
        elif flat_to(m, middle) > 3:
            _come_to(t, m, cell, middle, 2.0)
        else:
            t.gives_up = hands.face(t, m, middle) < 0.5 and wear(m, told.x, told.z) > 1.5
        return
    t.gives_up = lingering(m) > _PATIENCE
    if told.holds_solid and max(abs(told.x - x - 0.5), abs(told.z - z - 0.5)) < 0.82 and -1.8 < told.y - y < 1:
        away = away_from(m, middle[0], middle[2])
        if is_open(t, m, (2 * told.x - middle[0], 0.0, 2 * told.z - middle[2]), 0.0) and flat_to(m, middle) > 0.4:
            hands.face(t, m, (middle[0], float(y), middle[2]))
            hands.shuffle(t, m, 2 * told.x - middle[0], 2 * told.z - middle[2], 0.2)
        else:
            approach(t, m, away, 0.0, 0.0, NO_WORK, 40.0)
        return
    best, some = _best_face(t, m, cell)
    i, j, k = _FACES[max(best if best >= 0 else some, 0)]
    point = (x + 0.5 + 0.5 * i, y + 0.5 + 0.5 * j, z + 0.5 + 0.5 * k)
    if best >= 0 and _can_stop(t, m, point, 2.3 if told.holds_solid else 1.5) and wear(m, told.x, told.z) < 7:
        miss = hands.face(t, m, point)
        t.doing = ground.PLACING
        if hands.would_fill(t, cell) and miss < 0.35 and hands.speed_of(m) < 0.15:
            hands.click(t, moves.USE_CLICK)
        elif miss < 0.15:
            hands.clear_grass(t)
    elif best < 0 and some == 0 and y >= m.level + 2:
        _build_on_top(t, m, cell)
    elif best < 0 and 0 < some < 5 and y == m.level - 1:
        bank = (x + i + 0.5, float(m.level), z + k + 0.5)
        if flat_to(m, bank) < 0.6 or flat_to(m, point) < 0.6 or (told.pitch > 65 and flat_to(m, bank) < 1.0):
            hands.bridge(t, m, cell, (-i, -k), moves.GIVEN)
        else:
            approach(t, m, bank, 0.3, 0.0, NO_WORK, 40.0)
    elif best < 0 and 0 < some < 5 and wear(m, told.x, told.z) < 5:
        approach(t, m, (middle[0] - 1.5 * i, middle[1], middle[2] - 1.5 * k), 0.3, 0.0, NO_WORK, GAZE)
    elif some < 0 and flat_to(m, middle) < 2.4 and wear(m, told.x, told.z) < 3:
        hands.face(t, m, middle)
    else:
        _come_to(t, m, cell, point, 2.0 if told.holds_solid else 1.2)
