"""Adding entities to a world, and taking the dead ones out."""

import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer.core import items
from hewer.core.geometry import Vec, look_vector
from hewer.core.rules import DATA, ENTITIES, EYE, SIZES, members
from hewer.world.mechanics.events import note
from hewer.world.mechanics.inventory import add, pockets
from hewer.world.rng import chance
from hewer.world.state import (
    DROPPED,
    FIRST_PLACED_ID,
    ITEM,
    MAX_ENTITIES,
    NO_ENTITY,
    PLAYER,
    ROUTE,
    ZOMBIE,
    Body,
    World,
)

SIZE = np.array([SIZES[name] for name in ENTITIES], np.float64)
HEALTH = np.array([20 if name == "player" else DATA["mobs"].get(name, {}).get("health", 0) for name in ENTITIES])
PICKUP_DELAY = 10
_COMMON = {
    "air",
    "dirt",
    "cobblestone",
    "granite",
    "diorite",
    "andesite",
    "gravel",
    "snowball",
    "wheat_seeds",
    "stick",
    "dandelion",
    "poppy",
    "rotten_flesh",
    *members("any_sand"),
    *members("sapling"),
    *members("leaves"),
}


def _worth(name: str) -> int:
    if name in _COMMON:
        return 0
    if name.startswith(("diamond", "emerald")):
        return 3
    return 2 if name.startswith(("iron", "gold")) or DATA["items"][name]["stack"] == 1 else 1


_WORTH = items.table(_worth)
"""By item: the order in which drops are given up when the world has no room."""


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
def _vacancy(w: World, worth: int) -> int:
    """In a full list: a dead entity's place, or that of the oldest of the cheapest drops up to a worth, or -1."""
    index, oldest = -1, -1
    for n in range(w.players, MAX_ENTITIES):
        body = w.bodies[n]
        if body.kind == 0:
            return n
        if body.kind == ITEM:
            own = _WORTH[body.stack.item]
            if own < worth or (own == worth and body.age > oldest):
                index, worth, oldest = n, own, body.age
    w.limits |= NO_ENTITY
    return index


@kernel
def spawn(w: World, kind: int, x: float, y: float, z: float, item: int) -> Body:
    """A new entity; `item` is what a drop is of. A full list gives up a drop that is worth no more, or the newcomer."""
    index = w.bodies_used
    if index == MAX_ENTITIES:
        index = _vacancy(w, _WORTH[item])
    else:
        w.bodies_used += 1
    b = w.bodies[index] if index >= 0 else w.nowhere
    w.next_id = w.next_id % 0xFFFFFF + 1
    b.kind, b.serial, b.x, b.y, b.z = kind, w.next_id, x, y, z
    b.id = w.next_id + w.placed_ids if w.next_id >= FIRST_PLACED_ID else w.next_id
    b.regained = b.fell_from = 0
    b.width, b.height, b.health = SIZE[kind, 0], SIZE[kind, 1], HEALTH[kind]
    b.vx = b.vy = b.vz = b.yaw = b.pitch = b.fallen = b.last_damage = b.wet = 0.0
    b.age = b.invulnerable = b.burning = b.jump_wait = b.cause = b.timer = b.owner = b.prey = 0
    b.panic = b.idle = b.shorn = b.herd = b.home_x = b.home_z = b.route_at = b.route_end = 0
    b.on_ground = b.bumped = b.in_lava = b.charging = b.wild = False
    b.stack.item, b.stack.n, b.stack.wear = item, 0, 0
    for n in range(ROUTE):
        b.route[n, 0] = b.route[n, 1] = b.route[n, 2] = 0
    return b


@kernel
def _add_to_a_drop(w: World, x: float, y: float, z: float, item: int, n: int, regained: int) -> bool:
    """Put items in a drop of their kind that lies within four blocks and has room for them."""
    for index in range(w.players, w.bodies_used):
        body = w.bodies[index]
        fits = body.kind == ITEM and body.stack.item == item and body.stack.n + n <= items.STACK[item]
        if fits and max(abs(body.x - x), abs(body.y - y), abs(body.z - z)) <= 4:
            body.stack.n += n
            body.regained += regained
            body.age = 0
            return True
    return False


@kernel
def drop_item(w: World, x: float, y: float, z: float, item: int, n: int, wear: int, had: bool) -> Body:
    """`had` is whether the items come out of pockets or a container, so that picking them up gains nothing new."""
    regained = n if had else 0
    if w.bodies_used == MAX_ENTITIES and _WORTH[item] > 0 and _add_to_a_drop(w, x, y, z, item, n, regained):
        w.limits |= NO_ENTITY
        return w.nowhere
    body = spawn(w, ITEM, x, y, z, item)
    body.stack.n, body.stack.wear = n, wear
    body.regained = regained
    body.vx, body.vy, body.vz = 0.2 * chance(w) - 0.1, 0.2, 0.2 * chance(w) - 0.1
    body.timer = PICKUP_DELAY
    return body


@kernel
def throw(w: World, p: int, item: int, n: int, wear: int) -> None:
    x, y, z = eyes(w.bodies[p])
    dx, dy, dz = look_vector(w.bodies[p].yaw, w.bodies[p].pitch)
    note(w, DROPPED, p, item, float(n))
    body = drop_item(w, x, y - 0.3, z, item, n, wear, True)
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
