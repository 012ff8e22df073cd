"""The attack button: digging blocks and hitting mobs."""

from hewer._jit.compiler import kernel
from hewer.core import items
from hewer.core.blocks import HARDNESS
from hewer.core.geometry import MISS, Cell, look_vector
from hewer.core.rules import TOOL_CLASSES
from hewer.world.chunks.grid import block
from hewer.world.mechanics.damage import knock_back, strike_for
from hewer.world.mechanics.entities import eyes
from hewer.world.mechanics.inventory import hand, wear_down
from hewer.world.mechanics.loot import break_block
from hewer.world.mechanics.physics import submerged
from hewer.world.mechanics.rays import crosshair
from hewer.world.state import PLAYER, Body, World

DIG_PAUSE = 5
_SWORD = TOOL_CLASSES.index("sword")


@kernel
def _dig(w: World, p: int, cell: Cell) -> None:
    person, body = w.people[p], w.bodies[p]
    x, y, z = cell
    state, tool = block(w, x, y, z), hand(person)
    if (person.digging[0], person.digging[1], person.digging[2]) != cell:
        person.digging[0], person.digging[1], person.digging[2] = cell
        person.progress = 0.0
    eye = eyes(body)
    rate = items.DIG_RATE[tool.item, state]
    rate /= (1 if body.on_ground else 5) * (5 if submerged(w, eye[0], eye[1], eye[2]) else 1)
    person.progress += rate
    if person.progress < 1 - 1e-9:
        return
    break_block(w, x, y, z, p, items.HARVESTS[tool.item, state])
    person.progress, person.dig_wait, person.news = 0.0, 0 if rate >= 1 else DIG_PAUSE, True
    person.exhaustion += 0.005
    if HARDNESS[state] > 0 and items.TOOL[tool.item] > 0:
        wear_down(tool, 2 if items.TOOL[tool.item] == _SWORD else 1)


@kernel
def _hit(w: World, p: int, victim: Body) -> None:
    person, body = w.people[p], w.bodies[p]
    weapon = hand(person)
    charge = min((person.charge + 0.5) / items.COOLDOWN[weapon.item], 1.0)
    damage = items.DAMAGE[weapon.item] * (0.2 + 0.8 * charge * charge)
    if charge > 0.9 and body.fallen > 0 and not body.on_ground and not person.sprinting:
        damage *= 1.5
    if not strike_for(w, p, weapon.item, victim, damage, victim.x - body.x, victim.z - body.z):
        return
    if charge > 0.9 and person.sprinting:
        dx, _, dz = look_vector(body.yaw, 0.0)
        knock_back(victim, dx, dz, 0.5)
        body.vx, body.vz, person.sprinting = body.vx * 0.6, body.vz * 0.6, False
    if victim.kind != PLAYER:
        victim.prey = p + 1
    person.exhaustion += 0.1
    if items.TOOL[weapon.item] > 0:
        wear_down(weapon, 1 if items.TOOL[weapon.item] == _SWORD else 2)


@kernel
def attack(w: World, p: int, pressed: bool) -> None:
    """The button is down, and `pressed` if it was up a tick ago. Only a press hits a mob."""
    person = w.people[p]
    distance, cell, _, victim = crosshair(w, p)
    on_block = distance != MISS and victim < 0
    if person.swing == 0 and (pressed or on_block):
        person.swing = 6
    if on_block and person.dig_wait == 0:
        _dig(w, p, cell)
    elif on_block:
        person.dig_wait -= 1
    else:
        person.progress = 0.0
        if pressed and victim >= 0:
            _hit(w, p, w.bodies[victim])
        if pressed:
            person.charge = 0
