"""What mobs do: wander, flee, chase, bite, shoot and explode."""

import math

import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer.core.blocks import FLUID
from hewer.core.geometry import cell_of
from hewer.core.rules import DATA, ENTITIES
from hewer.world import state
from hewer.world.chunks.grid import OPEN_SKY, block, brightness, darkness, light
from hewer.world.mechanics.arrows import shoot
from hewer.world.mechanics.damage import strike, suffer_surroundings
from hewer.world.mechanics.entities import alive, distance_squared, eyes
from hewer.world.mechanics.events import note_mob
from hewer.world.mechanics.explosion import explode
from hewer.world.mechanics.locomotion import jump, travel
from hewer.world.mechanics.loot import kill
from hewer.world.mechanics.mob_paths import NO_FOOTING, footing, plan_route
from hewer.world.mechanics.physics import feel_fluids
from hewer.world.mechanics.rays import in_sight
from hewer.world.rng import chance, roll
from hewer.world.state import COW, CREEPER, SKELETON, SPIDER, ZOMBIE, Body, World

_MOBS = [DATA["mobs"].get(name, {}) for name in ENTITIES]
_SPEED = np.array([mob.get("speed", 0.0) for mob in _MOBS])
_BITE = np.array([(mob.get("damage") or {}).get("normal", 0.0) for mob in _MOBS])
_NOTICES = np.array([mob.get("follow_range", 0.0) for mob in _MOBS])
_FUSE = DATA["mobs"]["creeper"]["fuse_ticks"]
_BLAST = float(DATA["mobs"]["creeper"]["explosion_power"])
_RELOAD = DATA["mobs"]["skeleton"]["shot_interval_ticks"]["normal"]
_DRAW = 20
_BOW_RANGE = 16
_ROAM = 32
"""Mobs wander only this near to a player, as in the game."""


@kernel
def nearest_player(w: World, mob: Body) -> tuple[int, float]:
    """The nearest living player, or -1, and the square of the distance."""
    found, best = -1, 1e18
    for p in range(w.players):
        if alive(w.bodies[p]) and distance_squared(mob, w.bodies[p]) < best:
            found, best = p, distance_squared(mob, w.bodies[p])
    return found, best


@inline
def _face(mob: Body, x: float, z: float) -> None:
    mob.yaw = math.degrees(math.atan2(mob.x - x, z - mob.z))


@kernel
def _choose_prey(w: World, mob: Body) -> None:
    """Twice a second: notice a player who is in sight, or give up on one who is far, or long unseen and cut off."""
    p, apart = nearest_player(w, mob)
    reach = _NOTICES[mob.kind] * (0.8 if p >= 0 and w.people[p].sneaking and mob.prey == 0 else 1.0)
    x, y, z = math.floor(mob.x), math.floor(mob.y + 0.5), math.floor(mob.z)
    calm = mob.kind == SPIDER and brightness(w, light(w, x, y, z)) >= 12
    if apart > reach**2:
        mob.prey = 0
    elif in_sight(w, eyes(mob), eyes(w.bodies[p])) and not (calm and (mob.prey == 0 or chance(w) < 0.1)):
        mob.prey, mob.idle = p + 1, 0
    elif mob.idle > 100 or calm:
        mob.prey = 0


@kernel
def _attack(w: World, mob: Body, prey: Body) -> bool:
    """Returns whether the mob holds its ground."""
    apart, dx, dz = distance_squared(mob, prey), prey.x - mob.x, prey.z - mob.z
    if mob.kind == CREEPER:
        mob.charging = apart < (49 if mob.timer > 0 else 9) and in_sight(w, eyes(mob), eyes(prey))
        return mob.charging
    if mob.kind == SKELETON:
        aiming = apart <= _BOW_RANGE**2 and in_sight(w, eyes(mob), eyes(prey))
        if not aiming or mob.age == 1:
            mob.timer = max(mob.timer, _DRAW)
        mob.charging = aiming and mob.timer <= _DRAW
        if mob.timer == 0:
            lift = prey.y + prey.height / 3 - eyes(mob)[1] + 0.1 + 0.2 * math.hypot(dx, dz)
            shoot(w, mob, (dx, lift, dz), 1.6, 6.0)
            mob.timer = _RELOAD
        return aiming and apart < 14**2
    if mob.timer == 0 and apart <= (2 * mob.width) ** 2 + prey.width and in_sight(w, eyes(mob), eyes(prey)):
        strike(w, prey, _BITE[mob.kind], state.BY_ZOMBIE if mob.kind == ZOMBIE else state.BY_SPIDER, dx, dz)
        mob.timer = 20
    return apart < 0.8


@kernel
def _wander(w: World, mob: Body) -> None:
    """Stroll a few blocks in a straight line, over dry ground; a wild animal drifts back toward its chunk."""
    x, y, z = math.floor(mob.x), math.floor(mob.y + 0.4), math.floor(mob.z)
    dx, dz = roll(w, -1, 1), roll(w, -1, 1)
    if mob.herd and mob.panic == 0 and max(abs((x >> 4) - mob.home_x), abs((z >> 4) - mob.home_z)) > 0:
        dx, dz = np.sign(mob.home_x * 16 + 8 - x), np.sign(mob.home_z * 16 + 8 - z)
    mob.route_at = mob.route_end = 0
    for step in range(roll(w, 3, 7)):
        x, z = x + dx, z + dz
        y = footing(w, x, y, z, mob.height > 1)
        if y == NO_FOOTING or (mob.wet == 0 and FLUID[block(w, x, y, z)]):
            return
        mob.route[step, 0], mob.route[step, 1], mob.route[step, 2] = x, y, z
        mob.route_end = step + 1


@kernel
def _think(w: World, mob: Body) -> bool:
    """Attack, and turn toward where to go. Returns whether to walk."""
    beat = mob.age + mob.serial
    if mob.kind < COW and beat % 10 == 0:
        _choose_prey(w, mob)
    mob.charging = False
    if mob.kind < COW and mob.prey > 0 and alive(w.bodies[mob.prey - 1]):
        prey = w.bodies[mob.prey - 1]
        _face(mob, prey.x, prey.z)
        if _attack(w, mob, prey):
            return False
        if beat % 20 == 0 or (mob.route_at == mob.route_end and beat % 10 == 0):
            reachable = plan_route(w, mob, math.floor(prey.x), math.floor(prey.y), math.floor(prey.z))
            mob.idle = 0 if reachable else mob.idle
        close = distance_squared(mob, prey) < 6 and abs(prey.y - mob.y) < 0.6
        if close or (mob.kind == SPIDER and mob.route_at == mob.route_end):
            return True
    elif mob.kind == SKELETON:
        mob.timer = _DRAW + 5
    if mob.prey == 0 or mob.kind >= COW:
        fleeing = mob.kind >= COW and mob.panic > 0
        if (fleeing and mob.route_at == mob.route_end) or (beat % 20 == 0 and chance(w) < 1 / 7):
            if nearest_player(w, mob)[1] < _ROAM**2:
                _wander(w, mob)
        elif mob.bumped and beat % 20 == 0:
            mob.route_at = mob.route_end
    while mob.route_at < mob.route_end:
        x, z = mob.route[mob.route_at, 0] + 0.5, mob.route[mob.route_at, 2] + 0.5
        if max(abs(x - mob.x), abs(z - mob.z)) > max(0.35, mob.width / 2):
            _face(mob, x, z)
            return True
        mob.route_at += 1
    return False


@kernel
def tick_mob(w: World, mob: Body) -> None:
    mob.idle += 1
    mob.panic, mob.shorn = max(mob.panic - 1, 0), max(mob.shorn - 1, 0)
    if mob.kind != CREEPER:
        mob.timer = max(mob.timer - 1, 0)
    walking = _think(w, mob)
    if mob.kind == CREEPER:
        mob.timer = max(mob.timer + (1 if mob.charging else -1), 0)
        if mob.timer >= _FUSE:
            if mob.health > 0:
                note_mob(w, state.DIED, state.NOBODY, mob, state.BY_CREEPER)
            mob.kind = 0
            explode(w, (mob.x, mob.y, mob.z), _BLAST)
            return
    # A mob at rest only checks the ground under it now and then.
    resting = not walking and mob.on_ground and mob.vx == 0 and mob.vz == 0 and mob.vy <= 0 and mob.wet == 0
    if not resting or mob.burning > 0 or mob.invulnerable > 0 or (mob.age + mob.serial) % 10 == 0:
        feel_fluids(w, mob)
        leap = (mob.wet > 0.4 * min(mob.height, 1.0) or mob.in_lava) or (walking and mob.bumped)
        jump(mob, leap, False)
        speed = _SPEED[mob.kind] * (1.5 if mob.kind >= COW and mob.panic > 0 else 1.0)
        travel(w, mob, 0.0, speed if walking else 0.0, speed, 0.02, leap, False)
        burns = (mob.kind == ZOMBIE or mob.kind == SKELETON) and mob.wet == 0 and darkness(w) * 11 < 4
        x, y, z = cell_of(eyes(mob))
        if burns and mob.burning < 20 and light(w, x, y, z) >= OPEN_SKY:
            mob.burning += 160
        suffer_surroundings(w, mob)
    if mob.health <= 0:
        kill(w, mob)
