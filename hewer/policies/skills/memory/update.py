"""One tick of the memory."""

import math

from hewer._jit.compiler import entry, kernel
from hewer.core.action import ATTACK, SNEAK
from hewer.core.geometry import look_vector
from hewer.core.rules import EYE
from hewer.policies.skills import goals
from hewer.policies.skills import segmentation as channel
from hewer.policies.skills.frame_grid import PIXELS, RAYS, wrapped
from hewer.policies.skills.memory import record
from hewer.policies.skills.memory.record import DIRECTIONS, FREE, LONG_AGO, Maps, Memories, Memory, scroll, visit_at
from hewer.policies.skills.memory.sightings import forget_if_gone, sight
from hewer.policies.skills.memory.voxels import feel, know, lift

_CROUCHED_EYE = 1.27
_VISITS_FADE = 0.997
_TRAIL_TICKS = 150


@kernel
def _pose(m: Memory, maps: Maps) -> None:
    told = m.told
    m.eye = told.y + (_CROUCHED_EYE if int(m.keys_before) & SNEAK else EYE)  # a crouch follows its key a tick late
    m.keys_before = told.keys
    if told.on_ground or told.in_water or told.y < m.footing or not m.ticks:
        m.footing = told.y
    m.level = math.floor(m.footing + (0.0 if told.in_water and not told.on_ground else 0.3))
    centre = math.floor(told.x), m.level, math.floor(told.z)
    if m.ticks:
        scroll(m.voxels[:], (m.centre_x, m.centre_y, m.centre_z), centre)
    m.centre_x, m.centre_y, m.centre_z = centre
    right, ahead = look_vector(told.yaw + 90, 0.0), look_vector(told.yaw, told.pitch)
    up = look_vector(told.yaw, told.pitch - 90)
    for axis in range(3):
        m.axes[0, axis], m.axes[1, axis], m.axes[2, axis] = right[axis], up[axis], ahead[axis]
        a, b, c = right[axis], up[axis], ahead[axis]
        for n in range(PIXELS):
            m.points[axis, n] = (a * RAYS[0, n] + b * RAYS[1, n] + c * RAYS[2, n]) * maps[n, channel.DEPTH]


@kernel
def _begin(m: Memory) -> None:
    m.trail_x, m.trail_z, m.hurt_age = m.told.x, m.told.z, LONG_AGO
    for n in range(len(m.sightings)):
        m.sightings[n].age = LONG_AGO


@kernel
def _take_up_goal(m: Memory) -> None:
    """Where it has been and looked bears only on the goal that it had then."""
    told = m.told
    for n in range(len(m.visits)):
        m.visits[n] = 0
    for n in range(DIRECTIONS):
        m.unlooked[n] = LONG_AGO
    target = m.sightings[record.TARGET]
    target.x, target.y, target.z, target.age, target.pixels, target.chance = told.px, told.py, told.pz, 0.0, 0.0, 0.0
    target.known = told.pointed > 0 and told.habitat >= goals.ANIMAL


@kernel
def _tread(m: Memory) -> None:
    told = m.told
    fade = 0.5 if told.dug or told.placed else _VISITS_FADE  # a place that has changed is worth trying again
    for n in range(len(m.visits)):
        m.visits[n] *= fade
    for n in range(32):
        m.visits[visit_at(m.centre_x + 16, n)] = m.visits[visit_at(n, m.centre_z + 16)] = 0
    stay = 0.1 if int(told.keys) & ATTACK else 1.0
    for dx in range(-1, 2):
        for dz in range(-1, 2):
            m.visits[visit_at(m.centre_x + dx, m.centre_z + dz)] += stay * (0.4 if dx or dz else 1.0)
    m.trail_x += (told.x - m.trail_x) * stay / _TRAIL_TICKS
    m.trail_z += (told.z - m.trail_z) * stay / _TRAIL_TICKS
    for n in range(DIRECTIONS):
        faced = abs(wrapped(n * 360 / DIRECTIONS - told.yaw)) < 30 and -30 < told.pitch < 45
        m.unlooked[n] = 0.0 if faced else m.unlooked[n] + stay
    m.hurt_age = 0.0 if told.lost else m.hurt_age + 1
    m.swinging = 0.0 if told.dug else m.swinging + 1 if int(told.keys) & ATTACK else 0.9 * m.swinging


@entry
def update(memories: Memories, maps: Maps, lifts: bool) -> None:
    """Take in a frame's maps, after `told` has been set. Without `lifts`, the voxels are left out."""
    m = memories[0]
    told = m.told
    if not m.ticks:
        _begin(m)
    if told.renewed:
        _take_up_goal(m)
    _pose(m, maps)
    _tread(m)
    target, item, monster = m.sightings[record.TARGET], m.sightings[record.ITEM], m.sightings[record.MONSTER]
    sight(m, maps, channel.TARGET, target, told.habitat >= goals.ANIMAL)
    sight(m, maps, channel.ITEM, item, False)
    sight(m, maps, channel.MONSTER, monster, True)
    sight(m, maps, channel.TIMBER, m.sightings[record.TIMBER], False)
    for n in range(record.TIMBER):
        forget_if_gone(m, maps, m.sightings[n])
    if not item.in_view and math.hypot(item.x - told.x, item.z - told.z) < 0.8:
        item.known = 0
    if lifts:
        if told.dug:
            know(m, told.dug_x, told.dug_y, told.dug_z, FREE)
        lift(m, maps)
        if told.placed:
            know(m, told.placed_x, told.placed_y, told.placed_z, int(told.placed) - 1)
        feel(m)
    m.ticks += 1
