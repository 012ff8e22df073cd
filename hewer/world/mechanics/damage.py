"""Hurting what lives: armour, the half second of grace after a hit, shields and knockback."""

import math

from hewer._jit.compiler import inline, kernel
from hewer.core import items
from hewer.core.blocks import BASE, BLOCK, OPAQUE
from hewer.core.geometry import look_vector
from hewer.core.items import ARMOUR, OFFHAND
from hewer.core.rules import DATA, ITEM
from hewer.world import state
from hewer.world.chunks.grid import block
from hewer.world.mechanics.entities import eyes
from hewer.world.mechanics.events import note, note_kill, note_mob
from hewer.world.mechanics.inventory import armour_points, hand, wear_down
from hewer.world.state import NOBODY, PLAYER, ZOMBIE, Body, Person, World

_SHIELD = ITEM["shield"]
_CACTUS = BLOCK["cactus"]
_FIRE = BLOCK["fire"]
_ZOMBIE_ARMOUR = DATA["mobs"]["zombie"]["armor"]
SHIELD_DELAY = 5


@inline
def shield_slot(person: Person) -> int:
    return person.held if hand(person).item == _SHIELD else OFFHAND if person.slots[OFFHAND].item == _SHIELD else -1


@kernel
def hurt(w: World, body: Body, amount: float, cause: int) -> bool:
    """Returns whether this was a fresh hit, the kind that knocks back."""
    fresh = body.invulnerable <= 10
    if body.health <= 0 or (not fresh and amount <= body.last_damage):
        return False
    amount, body.last_damage = amount - (0.0 if fresh else body.last_damage), amount
    if fresh:
        body.invulnerable = 20
    stopped = cause >= state.BY_PLAYER or cause == state.BY_LAVA or cause == state.BY_CACTUS
    points, toughness = _ZOMBIE_ARMOUR * (body.kind == ZOMBIE), 0
    if body.kind == PLAYER and stopped:
        person = w.people[body.id - 1]
        points = armour_points(person)
        person.exhaustion += 0.1
        for slot in range(ARMOUR, OFFHAND):
            toughness += items.TOUGHNESS[person.slots[slot].item]
            wear_down(person.slots[slot], max(int(amount / 4), 1))
    if stopped:
        amount *= 1 - min(max(points - amount / (2 + toughness / 4), points / 5), 20.0) / 25
    amount = min(amount, body.health)
    body.health -= amount
    body.cause, body.panic, body.idle = cause, 100, 0
    if body.kind == PLAYER:
        w.people[body.id - 1].damage_taken += amount
        w.people[body.id - 1].asleep = 0
        if amount > 0:
            note(w, state.HURT, body.id - 1, cause, amount)
    if body.health <= 0:
        note_mob(w, state.DIED, body.id - 1 if body.kind == PLAYER else NOBODY, body, cause)
    return fresh


@kernel
def knock_back(body: Body, dx: float, dz: float, strength: float) -> None:
    scale = strength / max(math.hypot(dx, dz), 1e-4)
    body.vx, body.vz = body.vx / 2 + dx * scale, body.vz / 2 + dz * scale
    if body.on_ground:
        body.vy = min(0.4, body.vy / 2 + strength)


@kernel
def strike(w: World, body: Body, amount: float, cause: int, dx: float, dz: float) -> bool:
    """A blow that travels along (dx, dz). A raised shield that faces it takes all of it."""
    if body.kind == PLAYER:
        person = w.people[body.id - 1]
        facing = look_vector(body.yaw, 0.0)
        raised = shield_slot(person) >= 0 and person.using >= SHIELD_DELAY and not body.charging
        if raised and facing[0] * dx + facing[2] * dz < 0:
            if amount >= 3:
                wear_down(person.slots[shield_slot(person)], 1 + int(amount))
                person.news = True
            return False
    landed = hurt(w, body, amount, cause)
    if landed:
        knock_back(body, dx, dz, 0.4)
    return landed


@kernel
def strike_for(w: World, p: int, weapon: int, body: Body, amount: float, dx: float, dz: float) -> bool:
    """A player's blow or arrow, which is credited to that player if it does any harm."""
    before = body.health
    landed = strike(w, body, amount, state.BY_PLAYER, dx, dz)
    if body.health < before:
        note_mob(w, state.HIT, p, body, weapon).n = before - body.health
        if body.health <= 0:
            note_kill(w, p, body, weapon)
    return landed


@kernel
def suffer_surroundings(w: World, body: Body) -> None:
    """Lava, fire, cactus, a block over the head and the void."""
    body.invulnerable = max(body.invulnerable - 1, 0)
    x, y, z = math.floor(body.x), math.floor(body.y), math.floor(body.z)
    if body.in_lava:
        body.burning = 300
        hurt(w, body, 4.0, state.BY_LAVA)
    elif block(w, x, y, z) == _FIRE:
        body.burning = max(body.burning, 160)
        hurt(w, body, 1.0, state.BY_FIRE)
    if body.burning > 0:
        body.burning -= 1
        if body.burning % 20 == 0:
            hurt(w, body, 1.0, state.BY_FIRE)
    if OPAQUE[block(w, x, math.floor(eyes(body)[1]), z)]:
        hurt(w, body, 1.0, state.SUFFOCATION)
    if body.y < -64:
        hurt(w, body, 4.0, state.VOID)
    if body.kind == PLAYER:
        half = body.width / 2 - 0.001
        for k in range(math.floor(body.z - half), math.floor(body.z + half) + 1):
            for i in range(math.floor(body.x - half), math.floor(body.x + half) + 1):
                if BASE[block(w, i, y, k)] == _CACTUS or BASE[block(w, i, y + 1, k)] == _CACTUS:
                    hurt(w, body, 1.0, state.BY_CACTUS)
