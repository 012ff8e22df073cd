"""Adding entities to a world, and taking the dead ones out."""

import numpy as np

from hewer.core.geometry import Vec, look_vector
from hewer.core.jit import inline, kernel
from hewer.core.rules import DATA, ENTITIES, EYE, SIZES
from hewer.world.chance import chance
from hewer.world.inventory import add, pockets
from hewer.world.state import ITEM, MAX_ENTITIES, PLAYER, ROUTE, ZOMBIE, Body, World

SIZE = np.array([SIZES[name] for name in ENTITIES], np.float64)
HEALTH = np.array([20 if name == "player" else DATA["mobs"].get(name, {}).get("health", 0) for name in ENTITIES])
PICKUP_DELAY = 10


@inline
def alive(body: Body) -> bool:
    return (body.kind == PLAYER or body.kind >= ZOMBIE) and body.health > 0


@inline
def eyes(body: Body) -> Vec:
    if body.kind == PLAYER:
        return body.x, body.y + (EYE if body.height > 1.5 else 1.27), body.z
    return body.x, body.y + 0.85 * body.height, body.z


@inline
def distance_squared(a: Body, b: Body) -> float:
    return (a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2


@kernel
def spawn(w: World, kind: int, x: float, y: float, z: float) -> Body:
    """A new entity. When the list is full, it replaces a dead one, the oldest drop, or failing those the last."""
    index = w.bodies_used
    if index == MAX_ENTITIES:
        index, oldest = index - 1, -1
        for n in range(w.players, MAX_ENTITIES):
            if w.bodies[n].kind == 0:
                index = n
                break
            if w.bodies[n].kind == ITEM and w.bodies[n].age > oldest:
                index, oldest = n, w.bodies[n].age
    else:
        w.bodies_used += 1
    b = w.bodies[index]
    w.next_id = w.next_id % 0xFFFFFF + 1
    b.kind, b.id, b.x, b.y, b.z = kind, w.next_id, x, y, z
    b.width, b.height, b.health = SIZE[kind, 0], SIZE[kind, 1], HEALTH[kind]
    b.vx = b.vy = b.vz = b.yaw = b.pitch = b.fallen = b.last_damage = b.wet = 0.0
    b.age = b.invulnerable = b.burning = b.jump_wait = b.cause = b.timer = b.owner = b.prey = 0
    b.panic = b.idle = b.shorn = b.herd = b.home_x = b.home_z = b.route_at = b.route_end = 0
    b.on_ground = b.bumped = b.in_lava = b.charging = b.wild = False
    b.stack.item = b.stack.n = b.stack.wear = 0
    for n in range(ROUTE):
        b.route[n, 0] = b.route[n, 1] = b.route[n, 2] = 0
    return b


@kernel
def drop_item(w: World, x: float, y: float, z: float, item: int, n: int, wear: int) -> Body:
    body = spawn(w, ITEM, x, y, z)
    body.stack.item, body.stack.n, body.stack.wear = item, n, wear
    body.vx, body.vy, body.vz = 0.2 * chance(w) - 0.1, 0.2, 0.2 * chance(w) - 0.1
    body.timer = PICKUP_DELAY
    return body


@kernel
def throw(w: World, p: int, item: int, n: int, wear: int) -> None:
    x, y, z = eyes(w.bodies[p])
    dx, dy, dz = look_vector(w.bodies[p].yaw, w.bodies[p].pitch)
    body = drop_item(w, x, y - 0.3, z, item, n, wear)
    body.vx, body.vy, body.vz, body.timer = 0.3 * dx, 0.3 * dy + 0.1, 0.3 * dz, 40


@kernel
def grant(w: World, p: int, item: int, n: int) -> None:
    """Put new items in a player's pockets; what does not fit is thrown."""
    n = add(pockets(w.people[p]), item, n, 0)
    if n > 0:
        throw(w, p, item, n, 0)


@kernel
def sweep_dead(w: World) -> None:
    kept = w.players
    for n in range(w.players, w.bodies_used):
        if w.bodies[n].kind != 0:
            if kept != n:
                w.bodies[kept] = w.bodies[n]
            kept += 1
    w.bodies_used = kept
