"""How players and mobs walk, jump, swim and climb: the game's equations, in its order."""

import math

from hewer._jit.compiler import inline, kernel
from hewer.core.blocks import BASE, BLOCK, SLIP, WATER
from hewer.world.chunks.grid import block
from hewer.world.mechanics.damage import hurt
from hewer.world.mechanics.physics import move, obstructed
from hewer.world.state import CHICKEN, FALL, SPIDER, Body, World

GRAVITY = 0.08
_LADDER = BLOCK["ladder"]
_COBWEB = BLOCK["cobweb"]


@inline
def _accelerate(body: Body, left: float, forward: float, strength: float) -> None:
    length = math.hypot(left, forward) if left != 0 else abs(forward)
    if length > 1e-4:
        strength /= max(length, 1.0)
        sin, cos = math.sin(math.radians(body.yaw)), math.cos(math.radians(body.yaw))
        body.vx += (left * cos - forward * sin) * strength
        body.vz += (forward * cos + left * sin) * strength


@kernel
def jump(body: Body, pressed: bool, sprinting: bool) -> bool:
    """Start a tick's movement: still tiny velocities, then jump or swim up. Returns whether it left the ground."""
    if abs(body.vx) < 0.003:
        body.vx = 0.0
    if abs(body.vy) < 0.003:
        body.vy = 0.0
    if abs(body.vz) < 0.003:
        body.vz = 0.0
    body.jump_wait = max(body.jump_wait - 1, 0) if pressed else 0
    if not pressed:
        return False
    if body.in_lava or body.wet > (0.4 if body.on_ground else 0.0):
        body.vy += 0.04
    elif body.on_ground and body.jump_wait == 0:
        body.vy, body.jump_wait = 0.42, 10
        if sprinting:
            _accelerate(body, 0.0, 1.0, 0.2)
        return True
    return False


@kernel
def travel(w: World, body: Body, left: float, forward: float, speed: float, air: float, up: bool, sneak: bool) -> None:
    """One tick of movement. `speed` and `air` are the accelerations on plain ground and off it."""
    x, z, start = math.floor(body.x), math.floor(body.z), body.y
    swimming = body.wet > 0 or body.in_lava
    drag = 0.8 if body.wet > 0 else 0.5
    inside = BASE[block(w, x, math.floor(body.y), z)]
    if swimming:
        speed = 0.02
    elif body.on_ground:
        slip = SLIP[block(w, x, math.floor(body.y - 0.5000001), z)]
        drag, speed = slip * 0.91, speed * 0.21600002 / slip**3
    else:
        drag, speed = 0.91, air
    _accelerate(body, left * 0.98, forward * 0.98, speed)
    if inside == _LADDER and not swimming:
        body.fallen = 0.0
        body.vx, body.vz = min(max(body.vx, -0.15), 0.15), min(max(body.vz, -0.15), 0.15)
        body.vy = max(body.vy, 0.0 if sneak else -0.15)
    webbed = inside == _COBWEB and body.kind != SPIDER
    if webbed:
        body.vx, body.vy, body.vz, body.fallen = body.vx / 4, body.vy / 20, body.vz / 4, 0.0
    move(w, body, True, sneak)
    if webbed:
        body.vx = body.vy = body.vz = 0.0
    on_ladder = BASE[block(w, math.floor(body.x), math.floor(body.y), math.floor(body.z))] == _LADDER
    if (on_ladder and (body.bumped or up)) or (body.kind == SPIDER and body.bumped):
        body.vy, body.fallen = 0.2, 0.0
    body.vx *= drag
    body.vz *= drag
    if swimming:
        body.vy = body.vy * drag - GRAVITY / (16 if body.wet > 0 else 4)
        if body.bumped and not obstructed(w, body, body.vx, body.vy + 0.6 - body.y + start, body.vz, True):
            body.vy = 0.3
    else:
        body.vy = (body.vy - GRAVITY) * 0.98
    if body.kind == CHICKEN and body.vy < 0:
        body.vy, body.fallen = body.vy * (1.0 if body.on_ground else 0.6), 0.0
    if body.on_ground:
        # Landing in shallow water breaks a fall, though the body has not felt the water yet.
        splashed = BASE[block(w, math.floor(body.x), math.floor(body.y), math.floor(body.z))] == WATER
        if body.fallen > 3 and not splashed:
            hurt(w, body, math.ceil(body.fallen - 3), FALL)
        body.fallen = 0.0
