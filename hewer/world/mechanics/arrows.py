"""Arrows in flight."""

import math

from hewer._jit.compiler import inline, kernel
from hewer.core import rules
from hewer.core.geometry import MISS, Vec
from hewer.world.mechanics.damage import strike, strike_for
from hewer.world.mechanics.entities import drop_item, eyes, spawn
from hewer.world.mechanics.physics import submerged
from hewer.world.mechanics.rays import SOLID_BLOCKS, cast, cast_at_bodies
from hewer.world.rng import chance, roll
from hewer.world.state import ARROW, BY_PLAYER, BY_SKELETON, PLAYER, Body, World

FULL_DRAW = 3.0
"""The speed of an arrow from a fully drawn bow, which makes it a critical hit."""
_ARROW_ITEM = rules.ITEM["arrow"]
_BOW = rules.ITEM["bow"]


@inline
def _scatter(w: World, inaccuracy: float) -> float:
    """Close to the game's Gaussian, whose deviation is 0.0075 for each point of inaccuracy."""
    return (chance(w) + chance(w) + chance(w) - 1.5) * 0.015 * inaccuracy


@kernel
def shoot(w: World, archer: Body, aim: Vec, speed: float, inaccuracy: float) -> None:
    x, y, z = eyes(archer)
    owner, cause = archer.id, BY_PLAYER if archer.kind == PLAYER else BY_SKELETON
    arrow = spawn(w, ARROW, x, y - 0.1, z, 0)
    length = max(math.sqrt(aim[0] ** 2 + aim[1] ** 2 + aim[2] ** 2), 1e-9)
    arrow.vx = (aim[0] / length + _scatter(w, inaccuracy)) * speed
    arrow.vy = (aim[1] / length + _scatter(w, inaccuracy)) * speed
    arrow.vz = (aim[2] / length + _scatter(w, inaccuracy)) * speed
    arrow.timer = speed >= FULL_DRAW
    arrow.owner, arrow.cause, arrow.yaw = owner, cause, math.degrees(math.atan2(-arrow.vx, arrow.vz))


@kernel
def tick_arrow(w: World, arrow: Body) -> None:
    speed = max(math.sqrt(arrow.vx**2 + arrow.vy**2 + arrow.vz**2), 1e-9)
    origin, direction = (arrow.x, arrow.y, arrow.z), (arrow.vx / speed, arrow.vy / speed, arrow.vz / speed)
    wall = cast(w, origin, direction, speed, SOLID_BLOCKS)[0]
    victim = cast_at_bodies(w, origin, direction, min(wall, speed), arrow.owner, 0.3)[1]
    if victim >= 0:
        damage = math.ceil(2 * speed)
        if arrow.timer:
            damage += roll(w, 0, damage // 2 + 1)
        if arrow.cause == BY_PLAYER and 0 < arrow.owner <= w.players:
            strike_for(w, arrow.owner - 1, _BOW, w.bodies[victim], damage, arrow.vx, arrow.vz)
        else:
            strike(w, w.bodies[victim], damage, arrow.cause, arrow.vx, arrow.vz)
    elif wall != MISS and arrow.cause == BY_PLAYER:
        x, y, z = (
            arrow.x + direction[0] * (wall - 0.3),
            arrow.y + direction[1] * (wall - 0.3),
            arrow.z + direction[2] * (wall - 0.3),
        )
        drop_item(w, x, y, z, _ARROW_ITEM, 1, 0, True)
    if victim >= 0 or wall != MISS or arrow.age > 400:
        arrow.kind = 0
        return
    arrow.x, arrow.y, arrow.z = arrow.x + arrow.vx, arrow.y + arrow.vy, arrow.z + arrow.vz
    drag = 0.6 if submerged(w, arrow.x, arrow.y, arrow.z) else 0.99
    arrow.vx, arrow.vy, arrow.vz = arrow.vx * drag, arrow.vy * drag - 0.05, arrow.vz * drag
