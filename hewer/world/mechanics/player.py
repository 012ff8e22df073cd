"""One tick of a player: keys, movement, hunger and breath."""

import math

from hewer._jit.compiler import Floats, inline, kernel
from hewer.core import action
from hewer.core.rules import REACH
from hewer.world import state
from hewer.world.mechanics.attack_button import attack
from hewer.world.mechanics.commands import obey, reach_to
from hewer.world.mechanics.damage import hurt, suffer_surroundings
from hewer.world.mechanics.entities import eyes, throw
from hewer.world.mechanics.events import note
from hewer.world.mechanics.inventory import hand, shrink
from hewer.world.mechanics.locomotion import jump, travel
from hewer.world.mechanics.physics import feel_fluids, obstructed, submerged
from hewer.world.mechanics.use_button import release, use
from hewer.world.state import Body, Person, World

FULL_AIR = 300


@inline
def _axis(buttons: int, plus: int, minus: int) -> float:
    return float((buttons & plus != 0) - (buttons & minus != 0))


@kernel
def _move(w: World, person: Person, body: Body, buttons: int) -> None:
    # As in the game, the crouch and the sprint's push in the air follow the keys one tick late.
    body.height = 1.8
    crouched = person.sneaking or obstructed(w, body, 0.0, 0.0, 0.0, False)
    body.height = 1.5 if crouched else 1.8
    person.sneaking = buttons & action.SNEAK != 0
    scale = (0.3 if crouched else 1.0) * (0.2 if person.using > 0 else 1.0)
    left, forward = _axis(buttons, action.LEFT, action.RIGHT), _axis(buttons, action.FORWARD, action.BACK)
    feel_fluids(w, body)
    if buttons & action.SPRINT and forward * scale >= 0.8:
        person.sprinting = True
    if forward * scale < 0.8 or body.bumped or body.wet > 0 or person.food <= 6:
        person.sprinting = False
    if person.sneaking and body.wet > 0:
        body.vy -= 0.04
    rising = buttons & action.JUMP != 0
    if jump(body, rising, person.sprinting):
        person.exhaustion += 0.2 if person.sprinting else 0.05
    x, z, speed = body.x, body.z, 0.13 if person.sprinting else 0.1
    travel(w, body, left * scale, forward * scale, speed, person.air_speed, rising, person.sneaking)
    person.air_speed = 0.026 if person.sprinting else 0.02
    effort = 0.01 if body.wet > 0 else 0.1 if person.sprinting and body.on_ground else 0.0
    if effort > 0:
        person.exhaustion += effort * math.hypot(body.x - x, body.z - z)


@kernel
def _live(w: World, person: Person, body: Body) -> None:
    """Breath, hunger and healing, on normal difficulty."""
    suffer_surroundings(w, body)
    x, y, z = eyes(body)
    person.air = person.air - 1 if submerged(w, x, y - 0.11, z) else min(person.air + 4, FULL_AIR)
    if person.air == -20:
        person.air = 0
        hurt(w, body, 2.0, state.DROWNING)
    if person.queasy > 0:
        person.queasy -= 1
        person.exhaustion += 0.005
    if person.poison > 0:
        if person.poison % 25 == 0 and body.health > 1:
            body.health -= 1
            person.damage_taken += 1
            note(w, state.HURT, body.id - 1, state.POISON, 1.0)
        person.poison -= 1
    if person.exhaustion > 4:
        person.exhaustion -= 4
        if person.saturation > 0:
            person.saturation = max(person.saturation - 1, 0.0)
        else:
            person.food = max(person.food - 1, 0)
    healing = person.food >= 18 and 0 < body.health < 20
    fast = healing and person.food == 20 and person.saturation > 0
    person.food_timer = person.food_timer + 1 if healing or person.food == 0 else 0
    if person.food_timer >= (10 if fast else 80):
        person.food_timer = 0
        if healing:
            spent = min(person.saturation, 6.0) if fast else 6.0
            body.health = min(body.health + spent / 6, 20.0)
            person.exhaustion += spent
        elif body.health > 1:
            hurt(w, body, 1.0, state.STARVING)


@kernel
def tick_player(w: World, p: int, keys: Floats) -> None:
    """`keys` is laid out like `Action`."""
    person, body = w.people[p], w.bodies[p]
    buttons = int(keys[0])
    pressed, person.buttons = buttons & ~person.buttons, buttons
    holding, slot = hand(person).item, person.held
    if pressed & action.INVENTORY:
        person.menu = not person.menu
    if person.asleep > 0:
        person.asleep = 0 if pressed & (action.MOVES | action.JUMP | action.SNEAK) else person.asleep + 1
    if person.menu or person.asleep > 0:
        buttons = pressed = 0
    elif math.isfinite(keys[1] + keys[2]):
        body.pitch = min(max(body.pitch + keys[1], -90.0), 90.0)
        body.yaw = (body.yaw + keys[2] + 180) % 360 - 180
    for n in range(9):
        if buttons & action.HOTBAR_1 << n:
            person.held = n
    if keys[3] > 0:
        obey(w, p, int(keys[3]), int(keys[4]), int(keys[5]))
    if pressed & action.DROP and hand(person).n > 0:
        throw(w, p, hand(person).item, 1, hand(person).wear)
        shrink(hand(person), 1)
        person.news = True
    if hand(person).item != holding or person.held != slot:
        person.progress, person.charge, person.using, body.charging = 0.0, 0, 0, False
    person.charge = min(person.charge + 1, 100)
    person.swing, person.use_wait = max(person.swing - 1, 0), max(person.use_wait - 1, 0)
    if buttons & action.ATTACK and person.using == 0:
        attack(w, p, pressed & action.ATTACK != 0)
    else:
        person.progress, person.dig_wait = 0.0, max(person.dig_wait - 1, 0)
    if pressed & action.USE:
        person.use_wait = 0
    if buttons & action.USE and person.progress == 0:
        use(w, p)
    elif person.using > 0:
        release(w, p)
    _move(w, person, body, buttons)
    _live(w, person, body)
    if person.container > 0:
        box = w.containers[person.container - 1]
        if box.kind == 0 or reach_to(body, box.x, box.y, box.z) > REACH:
            person.container = 0
