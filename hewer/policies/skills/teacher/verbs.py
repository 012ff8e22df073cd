"""What the teacher does for each verb. Each choice follows from the memory, so it can be asked in any state."""

import math

from hewer._jit.compiler import Shorts, Singles, entry, kernel
from hewer.core.action import ATTACK
from hewer.core.blocks import AIR, LEAVES, REPLACEABLE
from hewer.core.geometry import Vec
from hewer.policies.scripted.navigation.move_costs import HARMFUL
from hewer.policies.skills import goals, moves
from hewer.policies.skills import segmentation as channel
from hewer.policies.skills.frame_grid import axis_nearest, bearing
from hewer.policies.skills.memory import record
from hewer.policies.skills.memory.features import at_crosshair
from hewer.policies.skills.memory.record import (
    Maps,
    Memories,
    Memory,
    Sighting,
    eye_to,
    flat_to,
    lingering,
    longest_unlooked,
    place_of,
    pointer_of,
    turn_to,
    wear,
)
from hewer.policies.skills.teacher import ground, hands
from hewer.policies.skills.teacher.cells import gaze_at, place, work_on_cell
from hewer.policies.skills.teacher.ground import A_BLOCK, A_MOB, Mind, Minds, at, may_dig, remember
from hewer.policies.skills.teacher.walking import (
    ANY_WORK,
    GAZE,
    NO_WORK,
    WAY_OUT,
    approach,
    away_from,
    dig_through,
    is_open,
    trial,
)

_LOOKS_AGAIN = 240
_ORE_LEVEL, _DEEP_LEVEL = 40, 12
_CLEAR_OF_TIMBER = 9.0


@kernel
def _look_round(t: Mind, m: Memory) -> None:
    t.right, t.down, t.doing = 90.0, GAZE - 6 - m.told.pitch, ground.LOOKING


@kernel
def _prospect(t: Mind, m: Memory) -> bool:
    """Dig down to the target's level, and then along it."""
    told = m.told
    level = 0 if told.habitat == goals.ROCK else _ORE_LEVEL if told.habitat == goals.ORE else _DEEP_LEVEL
    if not told.digs or told.in_water or wear(m, told.x, told.z) > 12:
        return False
    if m.level > level:
        x, z = ground.standing_on(t, m)
        if not (may_dig(t, m, x, m.level - 1, z) or at(t, x, m.level - 1, z) == AIR):
            return False
        hands.dig_down(t, m)
        return True
    onward = away_from(m, m.trail_x, m.trail_z)
    i, k = axis_nearest(onward[0] - told.x, onward[2] - told.z)
    tunnelling = at(t, m.centre_x, m.level + 2, m.centre_z) != AIR
    if tunnelling and dig_through(t, m, m.centre_x + i, m.centre_z + k, (i, k)):
        return True
    approach(t, m, (m.centre_x + 0.5 + 20 * i, told.y, m.centre_z + 0.5 + 20 * k), 0.0, 0.0, ANY_WORK, GAZE)
    return True


@kernel
def _search(t: Mind, m: Memory) -> None:
    """Look round, and then go on the way that it has been going. Give up on what is not worth a long search."""
    habitat = m.told.habitat
    unseen_for = m.sightings[record.TARGET].age
    if habitat != goals.ROCK and longest_unlooked(m) > _LOOKS_AGAIN and wear(m, m.told.x, m.told.z) < 7:
        _look_round(t, m)
        return
    if goals.ROCK <= habitat <= goals.DEEP_ORE and _prospect(t, m):
        return
    patience = 60 if habitat == goals.MONSTER else 200 if habitat == goals.MADE else 700
    t.gives_up = habitat >= goals.MADE and unseen_for > patience
    approach(t, m, away_from(m, m.trail_x, m.trail_z), 0.0, 0.0, WAY_OUT, GAZE - 6)


@kernel
def _close_with(t: Mind, m: Memory, point: Vec, near: float) -> float:
    """Walk at a point until it is near, and aim at it. Returns by how much the crosshair misses, or 9 on the way."""
    flat = flat_to(m, point)
    if wear(m, m.told.x, m.told.z) < 5 and (
        flat < near or (eye_to(m, point) < 2.9 and not is_open(t, m, point, flat - 0.4))
    ):
        return hands.face(t, m, point)
    below = point[1] < m.level - 2
    feet = (point[0], point[1] + (0.0 if below else -2.0), point[2])
    work = ANY_WORK if goals.ORE <= m.told.habitat <= goals.DEEP_ORE else WAY_OUT
    approach(t, m, feet, near - 0.2, 0.5 if below or point[1] > m.level + 5 else 0.0, work, gaze_at(m, point))
    if flat < 4 and t.doing == ground.WALKING and abs(t.way - turn_to(m, point)[1]) < 1:
        t.down = max(turn_to(m, point)[0], -30 - m.told.pitch)
    return 9.0


@kernel
def _footwork(t: Mind, m: Memory, foe: Vec) -> None:
    """Keep out of reach between blows, sprint into each for its knockback, and close on a slant to dodge arrows."""
    told = m.told
    flat = flat_to(m, foe)
    if flat < (4.5 if told.charge < 0.9 else 2.2):
        for ahead, aside in ((-1, 0), (-1, 1), (-1, -1), (0, 1), (0, -1)):
            if trial(t, m, told.yaw + math.degrees(math.atan2(aside, ahead)), 1.2, foe, 0.0)[0] > 1.1:
                t.ahead, t.aside = ahead, aside
                return
    elif abs(t.right) < 25:
        if flat < 5 and is_open(t, m, foe, 1.5):
            t.ahead, t.aside, t.pace = 1, 0, moves.SPRINTING
        elif flat > 4.5 and t.ahead == 1 and trial(t, m, told.yaw + 45, 2.0, foe, 0.0)[0] > 1.9:
            t.aside = 1


@kernel
def _fight(t: Mind, m: Memory, maps: Maps, foe: Sighting, mask: int, hostile: bool) -> None:
    told = m.told
    point = place_of(foe)
    miss = _close_with(t, m, point, 2.8 if hostile else 1.9)
    t.hand, t.doing = moves.WEAPON, ground.FIGHTING
    if hostile:
        _footwork(t, m, point)
    on_it = t.aims_at == A_MOB and at_crosshair(maps, mask) > 0.3 and math.hypot(*turn_to(m, point)) < 20
    if (on_it and told.charge > 0.9 and not int(told.keys) & ATTACK) or (
        miss < 0.3 and t.aims_at == A_BLOCK and REPLACEABLE[t.aim_state] and t.aim_distance < eye_to(m, point)
    ):
        hands.click(t, moves.ATTACK_CLICK)


@kernel
def _back_off(t: Mind, m: Memory) -> bool:
    """Step away from a harmful block that it touches, which would go on hurting it while it looked round."""
    told = m.told
    for x in range(m.centre_x - 1, m.centre_x + 2):
        for z in range(m.centre_z - 1, m.centre_z + 2):
            dx, dz = told.x - x - 0.5, told.z - z - 0.5
            harms = (
                HARMFUL[at(t, x, m.level - 1, z)] or HARMFUL[at(t, x, m.level, z)] or HARMFUL[at(t, x, m.level + 1, z)]
            )
            if harms and max(abs(dx), abs(dz)) < 1.0 and trial(t, m, bearing(dx, dz), 1.0, pointer_of(m), 0.0)[0] > 0.7:
                turn = math.radians(bearing(dx, dz) - told.yaw)
                t.ahead, t.aside = round(1.2 * math.cos(turn)), round(1.2 * math.sin(turn))
                t.doing = ground.WALKING
                return True
    return False


@kernel
def _defend(t: Mind, m: Memory, maps: Maps) -> bool:
    """Turn on a monster that is near, or that may be the one shooting; or look for what has just done harm."""
    told = m.told
    monster = m.sightings[record.MONSTER]
    reach = 16.0 if m.hurt_age < 100 else 5.0
    if monster.known and monster.age < 40 and eye_to(m, place_of(monster)) < reach and wear(m, told.x, told.z) < 8:
        _fight(t, m, maps, monster, channel.MONSTER, True)
        return True
    if m.hurt_age < 24 and _back_off(t, m):
        return True
    if m.hurt_age < 24 and not told.burning and not told.in_water:
        _look_round(t, m)
        return True
    return False


@kernel
def _fetch(t: Mind, m: Memory, within: float, work: int) -> bool:
    """Walk to a dropped item that lies within some blocks, unless that has been tried."""
    item = m.sightings[record.ITEM]
    point = place_of(item)
    if not (item.known and item.age < 40 and flat_to(m, point) < within and wear(m, item.x, item.z) < 4):
        return False
    if not -3 < item.y - m.level < 2.2 or wear(m, m.told.x, m.told.z) > 5:
        return False
    if flat_to(m, point) < 0.9 and item.y > m.level - 0.3:
        return False
    approach(t, m, point, 0.25 if item.y < m.level else 0.7, 0.0, work, max(gaze_at(m, point), GAZE))
    return True


@kernel
def _pick_up(t: Mind, m: Memory) -> None:
    told = m.told
    item = m.sightings[record.ITEM]
    elsewhere = told.pointed and math.hypot(item.x - told.px, item.z - told.pz) > 3
    if not elsewhere and _fetch(t, m, 8.0, NO_WORK):
        return
    if told.pointed and flat_to(m, pointer_of(m)) > 0.8 and wear(m, told.x, told.z) < 5:
        approach(t, m, pointer_of(m), 0.6, 0.0, NO_WORK, 40.0)
    elif told.pointed or longest_unlooked(m) > _LOOKS_AGAIN:
        t.right, t.down, t.doing = 90.0, 40 - told.pitch, ground.LOOKING
    else:
        t.gives_up = 1


@kernel
def _gather(t: Mind, m: Memory, maps: Maps) -> None:
    told = m.told
    target, timber = m.sightings[record.TARGET], m.sightings[record.TIMBER]
    point = place_of(target)
    sees = target.known > 0 and target.age < 15 and not (told.habitat == goals.ROCK and flat_to(m, point) > 7)
    if told.habitat == goals.WOOD and timber.known:
        sees = sees and math.hypot(target.x - timber.x, target.z - timber.z) > _CLEAR_OF_TIMBER
        if flat_to(m, place_of(timber)) < _CLEAR_OF_TIMBER - 2:
            approach(t, m, away_from(m, timber.x, timber.z), 0.0, 0.0, WAY_OUT, GAZE)
            return
    if t.aims_at == A_BLOCK and t.wanted[t.aim_state]:
        flat = t.aim_distance * math.cos(math.radians(told.pitch))
        if told.pitch > 80:
            hands.dig_down(t, m)
            return
        if flat < 1.4 or (flat < 2.4 and hands.speed_of(m) < 0.05) or (int(told.keys) & ATTACK and flat < 3):
            hands.hack(t)
            if at_crosshair(maps, channel.TARGET) < 0.9 and target.in_view:
                t.down, t.right = turn_to(m, point)
            return
    worth_fetching = target.pixels > 0 and target.age < 80  # the rest is rubble
    if worth_fetching and not (sees and flat_to(m, point) < 1.5) and _fetch(t, m, 6.0, NO_WORK):
        return
    if not sees or wear(m, told.x, told.z) > 9:
        _search(t, m)
        return
    miss = _close_with(t, m, point, 1.2)
    screened = REPLACEABLE[t.aim_state] or (LEAVES[t.aim_state] and told.digs > 0)
    facing = miss < 0.4 or (t.aim_distance < 1.3 and hands.speed_of(m) < 0.05 and abs(t.right) < 15)
    if (t.aims_at == A_BLOCK and screened and facing) or (
        t.aims_at == A_BLOCK and t.wanted[t.aim_state] and miss < 0.5
    ):
        hands.hack(t)


@kernel
def _seek(t: Mind, m: Memory, maps: Maps) -> None:
    """Find a target, and go to it, use it or attack it."""
    told = m.told
    target, monster = m.sightings[record.TARGET], m.sightings[record.MONSTER]
    point = place_of(target)
    if not (target.known and target.age < 100) or wear(m, told.x, told.z) > 9:
        _search(t, m)
    elif told.verb == goals.ATTACK:
        hostile = monster.known > 0 and math.hypot(monster.x - target.x, monster.z - target.z) < 1.5
        _fight(t, m, maps, target, channel.TARGET, hostile)
    elif _close_with(t, m, point, 2.0) < 0.3 and told.verb == goals.USE:
        on_mob = t.aims_at == A_MOB and told.habitat == goals.ANIMAL
        on_block = t.aims_at == A_BLOCK and t.wanted[t.aim_state]
        if on_mob or on_block or (told.habitat == goals.FLUID and at_crosshair(maps, channel.TARGET) > 0.9):
            hands.click(t, moves.USE_CLICK)
        else:
            hands.clear_grass(t)
    if lingering(m) > 220:
        t.gives_up = 1


@kernel
def _leave(t: Mind, m: Memory) -> None:
    told = m.told
    monster = m.sightings[record.MONSTER]
    chased = monster.known and monster.age < 60 and flat_to(m, place_of(monster)) < 16
    x, z = (monster.x, monster.z) if chased else (told.px, told.pz)
    approach(t, m, away_from(m, x, z), 0.0, 0.0, WAY_OUT, GAZE)
    t.gives_up = lingering(m) > 240


@kernel
def _read_crosshair(t: Mind, crosshair: Singles) -> None:
    t.aims_at, t.aim_distance = int(crosshair[0]), crosshair[8]
    t.aim_state = int(crosshair[1]) if t.aims_at == A_BLOCK else AIR
    t.aim_x, t.aim_y, t.aim_z = t.x + int(crosshair[2]), t.y + int(crosshair[3]), t.z + int(crosshair[4])
    beside = not REPLACEABLE[t.aim_state]
    t.put_x, t.put_y = t.aim_x + beside * int(crosshair[5]), t.aim_y + beside * int(crosshair[6])
    t.put_z = t.aim_z + beside * int(crosshair[7])


@kernel
def _pursue(t: Mind, m: Memory, maps: Maps) -> None:
    told = m.told
    verb = told.verb
    if verb == goals.LOOK:
        hands.face(t, m, pointer_of(m))
    elif verb == goals.EAT:
        t.click, t.pace = moves.USE_CLICK, moves.SNEAKING  # crouched, so that the click opens nothing
    elif verb == goals.LEAVE:
        _leave(t, m)
    elif not (told.pointed and told.habitat >= goals.ANIMAL) and _defend(t, m, maps):
        return
    elif verb == goals.GATHER:
        _gather(t, m, maps)
    elif verb == goals.PICK_UP:
        _pick_up(t, m)
    elif verb == goals.PLACE:
        place(t, m)
    elif verb != goals.WAIT and (not told.pointed or told.habitat >= goals.ANIMAL):
        _seek(t, m, maps)
    elif verb == goals.GO:
        goal = pointer_of(m)
        stop = max(min(told.within, 1.0) - 0.35, 0.1)
        approach(t, m, goal, stop, 0.7 * told.level, ANY_WORK, GAZE if flat_to(m, goal) > 5 else GAZE + 12)
        t.gives_up = lingering(m) > 230
    elif verb != goals.WAIT:
        work_on_cell(t, m, verb == goals.BREAK)


@entry
def decide(minds: Minds, memories: Memories, maps: Maps, grid: Shorts, crosshair: Singles) -> None:
    """Take in a `visible` observation, whose maps the memory has had, and write a decision in the mind."""
    t, m = minds[0], memories[0]
    remember(t, m, grid)
    _read_crosshair(t, crosshair)
    t.click = t.ahead = t.aside = t.jump = t.pace = t.hand = t.gives_up = t.doing = 0
    t.down, t.right, t.way = 0.0, 0.0, math.nan
    _pursue(t, m, maps)
    if m.told.in_water and not (t.click == moves.ATTACK_CLICK and m.told.air > 150):
        t.jump, t.pace = 1, moves.WALKING
