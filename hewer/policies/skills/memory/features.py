"""Reads the memory out as the network's inputs, all as the player faces and each scaled to about 1.

Trained policies depend on their order.
"""

import math

import numpy as np

from hewer._jit.compiler import Singles, entry, inline, kernel
from hewer.core.geometry import Vec, ray_box, reciprocal
from hewer.policies.skills import segmentation as channel
from hewer.policies.skills.frame_grid import MIDDLE, SIDE, axis_nearest, bearing, heading, wrapped
from hewer.policies.skills.goals import HABITATS, VERBS
from hewer.policies.skills.memory import record
from hewer.policies.skills.memory.record import (
    DIRECTIONS,
    Maps,
    Memories,
    Memory,
    chance_of,
    eye_to,
    flat_to,
    lingering,
    longest_unlooked,
    pixel_of,
    place_of,
    pointer_of,
    solidity,
    turn_to,
    wear,
)

_RANGES = np.array([0.5, 1.0, 1.5, 2.2, 3.0, 4.0, 5.0])
_LEVELS = 7
RAY_FEATURES = len(_RANGES) * (_LEVELS + 6) + 13
"""For each of `DIRECTIONS`, clockwise from straight ahead."""
PICTURE = 3 * 64 + 2 * 36
"""How many of the features, at their start, need no HUD. The goal's and the crosshair's follow, and need none."""
WITHOUT_HUD = PICTURE + len(VERBS) + len(HABITATS) + channel.CHANNELS + 2
FEATURES = 624


@inline
def _put(out: Singles, at: int, value: float) -> int:
    out[at] = value
    return at + 1


@inline
def _squashed(x: float) -> float:
    return x / math.sqrt(1 + x * x)


@inline
def _nearness(blocks: float) -> float:
    return 2 / (1 + blocks)


@kernel
def _picture(out: Singles, maps: Maps) -> int:
    """The whole frame coarsely, and its middle in detail."""
    for n in range(PICTURE):
        out[n] = 0
    for n in range(SIDE * SIDE):
        at = 3 * (n // (4 * SIDE) * 8 + n % SIDE // 4)
        out[at] = max(out[at], maps[n, channel.TARGET])
        out[at + 1] = max(out[at + 1], maps[n, channel.MOB])
        out[at + 2] += 0.1 / (1 + maps[n, channel.DEPTH])
    for n in range(36):
        pixel = MIDDLE + (n // 6 - 2) * SIDE + n % 6 - 2
        out[192 + 2 * n] = maps[pixel, channel.TARGET]
        out[193 + 2 * n] = _nearness(maps[pixel, channel.DEPTH])
    return PICTURE


@inline
def at_crosshair(maps: Maps, what: int) -> float:
    return 0.25 * (
        maps[MIDDLE, what] + maps[MIDDLE + 1, what] + maps[MIDDLE + SIDE, what] + maps[MIDDLE + SIDE + 1, what]
    )


@kernel
def _crosshair(out: Singles, at: int, maps: Maps) -> int:
    depth = at_crosshair(maps, channel.DEPTH)
    at = _put(out, at, 2 * _nearness(depth) - 1)
    at = _put(out, at, _squashed(2 * (depth - 3)))
    at = _put(out, at, _squashed(2 * (depth - 4.4)))
    for what in range(1, channel.CHANNELS):
        at = _put(out, at, 2 * at_crosshair(maps, what))
    return at


@kernel
def _body(out: Singles, at: int, m: Memory, maps: Maps) -> int:
    told = m.told
    x, z = heading(told.yaw)
    i, k = axis_nearest(x, z)
    speed = math.hypot(told.vx, told.vz)
    askew = wrapped(told.yaw - bearing(float(i), float(k)))
    off_x, off_z = 0.5 - told.x % 1, 0.5 - told.z % 1
    depth = min(at_crosshair(maps, channel.DEPTH), 8.0)
    for value in (
        told.pitch / 45,
        _squashed((told.pitch - 18) / 4),
        _squashed((told.pitch - 80) / 3),
        _squashed((told.pitch - 62) / 5),
        _squashed((told.pitch + 75) / 5),
        askew / 30,
        _squashed(askew / 4),
        5 * (told.vx * x + told.vz * z),
        5 * (told.vz * x - told.vx * z),
        3 * told.vy,
        math.exp(-20 * speed),
        told.y - m.level,
        _squashed(10 * (told.y - m.level - 1)),
        told.on_ground,
        told.in_water,
        told.charge,
        1.0 * (told.charge > 0.9),
        told.health / 10 - 1,
        told.burning,
        1.0 * (told.air < 150),
        2 * math.exp(-m.hurt_age / 20),
        2 * math.exp(-m.hurt_age / 100),
        3 * (off_x * x + off_z * z),
        3 * (off_z * x - off_x * z),
        3 * (off_x * i + off_z * k),
        3 * (off_z * i - off_x * k),
        _squashed((told.y - 40.5) / 2),
        _squashed((told.y - 12.5) / 2),
        told.has_block,
        told.has_pickaxe,
        told.has_axe,
        told.has_shovel,
        told.has_weapon,
        told.pointed,
        told.level,
        told.digs,
        told.builds,
        told.holds_solid,
        min(wear(m, told.x, told.z) / 4, 3.0),
        _squashed(wear(m, told.x, told.z) - 3),
        lingering(m) / 100,
        _squashed((longest_unlooked(m) - 240) / 10),
        0.5 * depth * m.axes[2, 1],
        _squashed(depth * math.hypot(m.axes[2, 0], m.axes[2, 2]) - 2),
    ):
        at = _put(out, at, value)
    for bit in range(9):
        at = _put(out, at, float(int(told.keys) >> bit & 1))
    return at


@inline
def _aim(out: Singles, at: int, down: float, right: float, known: float) -> int:
    for degrees in (down, right):
        at = _put(out, at, known * _squashed(degrees / 3))
        at = _put(out, at, known * _squashed(degrees / 15))
    return at


@kernel
def _point(out: Singles, at: int, m: Memory, point: Vec, known: float) -> int:
    down, right = turn_to(m, point)
    flat = flat_to(m, point)
    rise = point[1] - m.level
    x, z = heading(m.told.yaw)
    i, k = axis_nearest(x, z)
    dx, dz = (point[0] - m.told.x) / (flat + 0.01), (point[2] - m.told.z) / (flat + 0.01)
    for value in (
        1.0,
        math.sin(math.radians(right)),
        math.cos(math.radians(right)),
        down / 45,
        2 * _nearness(flat),
        _squashed(2 * (flat - 1.3)),
        _squashed(2 * (flat - 2.4)),
        _squashed((flat - 6) / 2),
        _squashed(2 * (eye_to(m, point) - 4)),
        _squashed(rise),
        _squashed(rise / 4),
        _squashed(4 * (dx * i + dz * k - 0.707)),
        _squashed(4 * (dx * i + dz * k + 0.707)),
        math.exp(-math.hypot(down, right) / 5),
    ):
        at = _put(out, at, known * value)
    return _aim(out, at, down, right, known)


@kernel
def _sightings(out: Singles, at: int, m: Memory) -> int:
    for n in range(record.TIMBER):
        seen = m.sightings[n]
        at = _point(out, at, m, place_of(seen), seen.known)
        for value in (seen.in_view, seen.chance, math.log(1 + seen.pixels) / 3, wear(m, seen.x, seen.z) / 5):
            at = _put(out, at, seen.known * min(value, 2.0))
        for ticks in (10.0, 60.0, 400.0):
            at = _put(out, at, 2 * math.exp(-seen.age / ticks))
    target, timber = m.sightings[record.TARGET], m.sightings[record.TIMBER]
    for other in (timber, m.sightings[record.MONSTER]):
        apart = math.hypot(target.x - other.x, target.z - other.z)
        at = _put(out, at, other.known * target.known * 2 * math.exp(-apart / 6))
    item = m.sightings[record.ITEM]
    at = _put(
        out, at, item.known * m.told.pointed * 2 * math.exp(-math.hypot(item.x - m.told.px, item.z - m.told.pz) / 3)
    )
    at = _put(out, at, timber.known * 2 * math.exp(-flat_to(m, place_of(timber)) / 8))
    at = _put(out, at, timber.known * min(math.log(1 + timber.pixels) / 3, 2.0))
    return _point(out, at, m, (m.trail_x, m.eye, m.trail_z), 1.0)


@kernel
def _face(out: Singles, at: int, m: Memory, way: tuple[int, int, int], depth: float) -> int:
    """One face of the pointer's cell, which a block could be placed against."""
    told = m.told
    x, y, z = math.floor(told.px), math.floor(told.py), math.floor(told.pz)
    point = (x + 0.5 + 0.5 * way[0], y + 0.5 + 0.5 * way[1], z + 0.5 + 0.5 * way[2])
    facing = (point[0] - told.x) * way[0] + (point[1] - m.eye) * way[1] + (point[2] - told.z) * way[2]
    closing = m.axes[2, 0] * way[0] + m.axes[2, 1] * way[1] + m.axes[2, 2] * way[2]
    at = _put(out, at, solidity(m, x + way[0], y + way[1], z + way[2]))
    at = _put(out, at, _squashed(3 * facing))
    down, right = turn_to(m, point)
    at = _aim(out, at, down, right, 1.0)
    along = facing / closing if facing > 0 and closing > 0.01 else 99.0
    miss = max(
        abs(told.x + along * m.axes[2, 0] - point[0]),
        abs(m.eye + along * m.axes[2, 1] - point[1]),
        abs(told.z + along * m.axes[2, 2] - point[2]),
    )
    at = _put(out, at, 1 + _squashed(8 * (0.4 - miss)))
    return _put(out, at, _squashed(3 * (depth - along)) * (miss < 0.6))


@kernel
def _pointed_cell(out: Singles, at: int, m: Memory, maps: Maps) -> int:
    told = m.told
    x, y, z = math.floor(told.px), math.floor(told.py), math.floor(told.pz)
    dx, dy, dz = x + 0.5 - told.x, y + 0.5 - m.eye, z + 0.5 - told.z
    depth = at_crosshair(maps, channel.DEPTH)
    distance = math.sqrt(dx * dx + dy * dy + dz * dz)
    inverse = reciprocal((m.axes[2, 0], m.axes[2, 1], m.axes[2, 2]))
    for half in (0.5, 0.3):
        low, high = (dx - half, dy - half, dz - half), (dx + half, dy + half, dz + half)
        entered = ray_box((0.0, 0.0, 0.0), inverse, low, high)[0]
        at = _put(out, at, 2.0 * (entered < 6))
        at = _put(out, at, 2 * _squashed(2 * (depth - entered)) * (entered < 6))
    pixel = pixel_of(m, dx, dy, dz, 0)
    i, k = axis_nearest(dx, dz)
    from_a_jump = math.degrees(math.atan2(m.level + 2.7 - y, math.hypot(dx, dz))) - told.pitch
    for value in (
        1.0 * (pixel >= 0),
        _squashed(2 * (maps[pixel, channel.DEPTH] - distance + 0.6)) * (pixel >= 0),
        _squashed(4 * (0.8 - max(abs(dx), abs(dz)))),
        _squashed(flat_to(m, pointer_of(m)) - told.within),
        _squashed(dx * i + dz * k),
        _squashed(dz * i - dx * k),
        _squashed(from_a_jump / 6),
    ):
        at = _put(out, at, value)
    for level in range(-2, 4):
        at = _put(out, at, 1.0 * (min(max(y - m.level, -2), 3) == level))
    for what in range(record.FREE + 1):
        at = _put(out, at, chance_of(m, x, y, z, what))
    for way in ((0, -1, 0), (0, 1, 0), (i, 0, k), (-i, 0, -k), (-k, 0, i), (k, 0, -i)):
        at = _face(out, at, m, way, depth)
    return at


@kernel
def _neighbours(out: Singles, at: int, m: Memory) -> int:
    """The nine nearest columns, turned to the axis that the player most nearly faces along."""
    along_x, along_z = heading(m.told.yaw)
    i, k = axis_nearest(along_x, along_z)
    for ahead in range(-1, 2):
        for right in range(-1, 2):
            x, z = m.centre_x + ahead * i - right * k, m.centre_z + ahead * k + right * i
            for up in range(-2, 3):
                at = _put(out, at, solidity(m, x, m.level + up, z))
            hazard = 0.0
            for up in range(-3, 1):
                hazard = max(hazard, chance_of(m, x, m.level + up, z, record.HAZARD))
            at = _put(out, at, hazard)
            if not (ahead and right):
                for up in (0, 1) if ahead or right else (-1, 2):
                    at = _put(out, at, chance_of(m, x, m.level + up, z, record.NATURAL))
    return at


@kernel
def _ray(out: Singles, m: Memory, direction: int) -> None:
    """The ground along one direction, and how that direction lies to each point of interest."""
    told = m.told
    turn = direction * 360 / DIRECTIONS
    dx, dz = heading(told.yaw + turn)
    at = 0
    for blocks in _RANGES:
        x, z = math.floor(told.x + blocks * dx), math.floor(told.z + blocks * dz)
        for up in range(-4, _LEVELS - 4):
            at = _put(out, at, solidity(m, x, m.level + up, z))
        for what in range(record.WATER, record.PLANT):
            most = 0.0
            for up in range(-3 if what <= record.HAZARD else 0, 2):
                most = max(most, m.voxels[8 * record.voxel_at(x, m.level + up, z) + what] / 255)
            at = _put(out, at, most)
        at = _put(out, at, min(wear(m, float(x), float(z)) / 8, 1.0))
    target, item, monster = m.sightings[record.TARGET], m.sightings[record.ITEM], m.sightings[record.MONSTER]
    for point_x, point_z, known in (
        (told.px, told.pz, told.pointed),
        (target.x, target.z, target.known),
        (item.x, item.z, item.known),
        (monster.x, monster.z, monster.known),
        (m.trail_x, m.trail_z, 1.0),
    ):
        to_x, to_z = point_x - told.x, point_z - told.z
        scale = known / (math.sqrt(to_x * to_x + to_z * to_z) + 0.01)
        at = _put(out, at, scale * (to_x * dx + to_z * dz))
        at = _put(out, at, scale * (to_z * dx - to_x * dz))
    at = _put(out, at, math.cos(math.radians(turn)))
    at = _put(out, at, math.sin(math.radians(turn)))
    _put(out, at, min(m.unlooked[int((told.yaw + turn) * DIRECTIONS / 360 + DIRECTIONS + 0.5) % DIRECTIONS] / 240, 1.0))


@entry
def read_out(memories: Memories, maps: Maps, features: Singles, rays: Singles) -> int:
    """Fill `FEATURES` numbers that are zero, and `RAY_FEATURES` for each direction. Returns how many were used."""
    m = memories[0]
    at = _picture(features, maps)
    features[at + int(m.told.verb)] = 3
    features[at + len(VERBS) + int(m.told.habitat)] = 2
    at = _crosshair(features, at + len(VERBS) + len(HABITATS), maps)
    at = _body(features, at, m, maps)
    at = _sightings(features, at, m)
    at = _neighbours(features, at, m)
    if m.told.pointed:
        at = _pointed_cell(features, _point(features, at, m, pointer_of(m), 1.0), m, maps)
    # In the dark, a block that is out of reach looks like one that is slow to break. Only time tells them apart.
    features[FEATURES - 2] = min(max(m.swinging - 30, 0.0) / 12, 5.0)
    features[FEATURES - 1] = min(max(m.swinging - 150, 0.0) / 12, 5.0)
    for direction in range(DIRECTIONS):
        _ray(rays[direction * RAY_FEATURES :], m, direction)
    return at
