"""Fighting, hunting and running away."""

import math
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from hewer.core import action as keys
from hewer.core import items
from hewer.core.action import NOOP, Action
from hewer.core.blocks import DOOR, FIRST_ENTITY, HARDNESS
from hewer.core.geometry import Vec
from hewer.core.options import Attack, Flee, OptionFailed
from hewer.core.percept import VisibleEntity, flat_distance
from hewer.core.rules import ANIMALS, ENTITY, HOSTILES, ITEM, SIZES, is_night
from hewer.policies.scripted.body import Body, Routine, Stuck, bearing, wrap
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, travel
from hewer.policies.scripted.routines import gear, journeys
from hewer.policies.scripted.routines.approach import entity_with, look_for
from hewer.policies.scripted.routines.drops import DropTracker

_GRACE = 10
"""A mob takes no harm for this many ticks after a hit."""
_BOW_FROM = 8
"""A monster that is further off than this is shot at. One that walks is within a sword's reach a shot later."""
_BOW_UP_TO = 30
_SWORD_LENGTH = 2.8
"""A gap across which the player can strike, and a zombie cannot."""
_MISSES = 4
"""Draws of the bow that do no harm, after which it is put away."""


def best_weapon(body: Body) -> str | None:
    """What the planner put in the hand, or else what does the most damage in a given time; None for a bare hand."""

    def rate(item: str) -> float:
        return items.DAMAGE[ITEM[item]] / max(items.COOLDOWN[ITEM[item]], _GRACE)

    if body.chosen and items.TOOL[ITEM[body.chosen]]:
        return body.chosen
    best = max(["air", *body.now.inventory], key=rate)
    return None if best == "air" else best


def _middle(mob: VisibleEntity) -> Vec:
    return mob.pos[0], mob.pos[1] + 0.75 * SIZES[mob.kind][1], mob.pos[2]


def _quarry(body: Body, kinds: Collection[str], spared: Collection[int] = ()) -> VisibleEntity | None:
    """The most pressing mob of some kinds: a monster that is or lately was in sight, or the nearest animal."""
    now = body.now
    mobs = [mob for mob, tick in body.monsters.values() if mob.kind in kinds and now.tick - tick < 60]
    if not mobs and any(kind in ANIMALS for kind in kinds):
        mobs = [mob for mob in now.entities if mob.kind in kinds]
    mobs = [mob for mob in mobs if mob.id not in spared]
    return min(mobs, key=lambda mob: math.dist(mob.pos, now.pos) - (2 if mob.kind == "creeper" else 0), default=None)


def _step(body: Body, yaw: float, turning: float, swerves: tuple[int, ...] = (0, 45, -45)) -> int:
    """Keys to move along a yaw, or as near to it as the ground allows; none if it allows nothing."""
    for swerve in swerves:
        x, _, z = journeys.ahead(body.now.pos, yaw + swerve, 0.9)
        if footing := body.map.footing((math.floor(x), body.cell[1], math.floor(z))):
            return body.keys_toward(x - body.now.x, z - body.now.z, turning) | (keys.JUMP if footing == 2 else 0)
    return 0


def _footwork(body: Body, mob: VisibleEntity, turning: float) -> int:
    """The movement keys that keep the right distance from a mob of its kind."""
    toward = bearing(mob.pos[0] - body.x, mob.pos[2] - body.z)
    gap = flat_distance(mob.pos, body.now.pos)
    if mob.kind == "creeper":
        if mob.charging or gap < 3.0 or (body.now.charge < 0.9 and gap < 4):
            return _step(body, toward + 180, turning)
        return _step(body, toward, turning) if gap > 4.5 else 0
    if mob.kind in ("zombie", "spider"):
        if gap < (2.4 if mob.kind == "zombie" else 3.2):
            return _step(body, toward + 180, turning)
        return _step(body, toward, turning) if gap > 3.6 else 0
    # An arrow is aimed at where the player is, so come at an archer on a slant.
    slant = 40 if mob.kind == "skeleton" and gap > 3.5 else 0
    return _step(body, toward + slant, turning) | keys.SPRINT if gap > 2.2 else 0


def _sidestep(body: Body, mob: VisibleEntity, turning: float) -> int:
    """Keys to circle a mob, one way for two seconds and then the other, to get round what is in between."""
    toward = bearing(mob.pos[0] - body.x, mob.pos[2] - body.z)
    return _step(body, toward + (70 if body.now.tick // 40 % 2 else -70), turning)


def _pack(body: Body, mob: VisibleEntity) -> list[VisibleEntity]:
    """The other monsters that are close, and that fight at close quarters."""
    recent = (other for other, tick in body.monsters.values() if body.now.tick - tick < 20 and other.id != mob.id)
    return [other for other in recent if other.kind != "skeleton" and math.dist(other.pos, body.now.pos) < 4.5]


def _outflank(body: Body, mob: VisibleEntity, pack: list[VisibleEntity], turning: float) -> int:
    """Keys to get to the side of a mob that is away from its pack, keeping out of reach of them all."""
    middle = np.mean([other.pos for other in pack], axis=0)
    post = journeys.ahead(mob.pos, bearing(mob.pos[0] - middle[0], mob.pos[2] - middle[2]), _SWORD_LENGTH)

    def cost(yaw: int) -> float:
        spot = journeys.ahead(body.now.pos, yaw, 1.0)
        beyond = journeys.ahead(body.now.pos, yaw, 2.5)
        hemmed_in = 0 if body.map.footing((math.floor(beyond[0]), body.cell[1], math.floor(beyond[2]))) else 1
        danger = sum(max(_SWORD_LENGTH - flat_distance(spot, other.pos), 0) ** 2 for other in (mob, *pack))
        return flat_distance(spot, post) + 4 * danger + hemmed_in

    steps = (_step(body, yaw, turning, swerves=(0,)) for yaw in sorted(range(0, 360, 30), key=cost))
    return next(filter(None, steps), 0)


def _close_with(body: Body, mob: VisibleEntity, kinds: Collection[str]) -> Routine[None]:
    """Take a path toward a mob, until it has moved off or is within a step."""
    start = body.now.tick

    def stale() -> bool:
        other = _quarry(body, kinds) if kinds else entity_with(body, mob.id)
        moved = other is not None and (flat_distance(other.pos, mob.pos) > 3 or body.now.aim.entity == other.id)
        return moved and body.now.tick - start > 4

    body.state = "closing in"
    # A mob that is named may be at the far end of a maze, or behind a fence that a sword reaches over.
    patience = 120 if kinds else 300
    within = 1.5 if kinds or mob.distance < 3 else 2.4
    if len(kinds) <= 1 and mob.distance < 3 and not gear.is_in_the_open(body, mob):
        within = 0.75  # near as it is, it is on the other side of a wall
    yield from travel(body, Destination(astar.NEAR, [mob.pos], within, patience=patience, wary=False), stale)


def _should_shoot(body: Body, mob: VisibleEntity, kinds: Collection[str], archer: bool) -> bool:
    """An `archer` has been told to use the bow, or cannot get near."""
    if not gear.has_bow(body) or mob.distance > _BOW_UP_TO or not gear.has_clear_shot(body, mob, alone=not kinds):
        return False
    if archer:
        return not (mob.kind == "creeper" and mob.distance < 6)
    return mob.kind in HOSTILES and all(other.distance > _BOW_FROM for other in body.now.hostiles if other.in_sight)


def fight(body: Body, mob: VisibleEntity, kinds: Collection[str]) -> Routine[Vec]:
    """Fight until the mob, or whichever of its kinds comes nearer, is gone. With no kinds, no other mob is hit.

    Returns:
        Where it last was.
    """
    archer = body.chosen == "bow"
    weapon = best_weapon(body)
    misses = _MISSES if body.chosen and body.chosen == weapon else 0
    shield = gear.Shield(body)
    if mob.kind in HOSTILES:
        yield from gear.wear_the_best(body)
    if weapon and not archer:
        yield from body.hold(weapon)
    struck = body.now.tick - _GRACE
    progress = body.now.tick
    nearest = mob.distance
    unseen = 0
    while True:
        now = body.now
        rival = None if mob.kind in ANIMALS else _quarry(body, kinds)
        if rival and rival.id != mob.id and math.dist(rival.pos, now.pos) < math.dist(mob.pos, now.pos) - 1:
            mob = rival
            nearest = math.inf
            progress = now.tick
        seen = entity_with(body, mob.id)
        mob = seen or mob
        turn = body.face(_middle(mob))
        if seen:
            unseen = 0
        elif abs(turn.yaw) + abs(turn.pitch) < 8 or not now.masked:  # it is not merely out of the camera's view
            unseen += 1
        if unseen > 2:
            body.monsters.pop(mob.id, None)
            return mob.pos
        gap = math.dist(mob.pos, now.pos)
        if gap < nearest - 0.5:
            nearest = gap
            progress = now.tick
        if seen and misses < _MISSES * (3 if archer else 1) and _should_shoot(body, mob, kinds, archer):
            flew = yield from gear.shoot(body, mob, alone=not kinds)
            for _ in range(math.ceil(mob.distance / 2.5) if flew else 0):
                yield body.face(_middle(entity_with(body, mob.id) or mob))
            after = entity_with(body, mob.id)
            misses = misses + 1 if after and after.health >= mob.health else 0
            struck = progress = body.now.tick
            continue
        if now.held == "bow" and weapon and now.count(weapon) and not (archer and gear.has_bow(body) and gap > 3):
            yield from body.hold(weapon)
        body.state = "fighting"
        ready = now.charge >= 0.95 and now.tick - struck >= _GRACE and not body.last.buttons & keys.ATTACK
        aim = now.aim
        # In a crush, the monster that fills the view is as good a mark as any.
        in_the_way = bool(kinds) and any(other.id == aim.entity for other in now.hostiles)
        can_strike = ready and (aim.entity == mob.id or in_the_way)
        behind_a_door = aim.cell is not None and DOOR[aim.state] and mob.in_sight
        behind_another = not kinds and aim.entity not in (0, mob.id)
        walled_off = not kinds and not mob.in_sight and gap > 4
        pack = [] if kinds or gap > 9 else _pack(body, mob)
        cornered = mob.kind in ("zombie", "spider") and gap < 1.9 and not ready
        if shield.is_needed(cornered) and not (can_strike and mob.kind != "creeper"):
            body.state = "blocking"
            progress += 1
            yield turn._replace(buttons=keys.USE | _footwork(body, mob, turn.yaw))
        elif body.last.buttons & keys.USE:  # no blow can be struck until the shield is down
            yield turn._replace(buttons=_footwork(body, mob, turn.yaw))
        elif can_strike and archer and gear.has_bow(body) and mob.kind != "creeper" and misses < 3 * _MISSES:
            yield turn._replace(buttons=_sidestep(body, mob, turn.yaw))  # another mob spoils the shot
        elif can_strike:
            struck = progress = now.tick
            nearest = math.inf
            yield Action(keys.ATTACK | _footwork(body, mob, 0))
        elif ready and gap < 3 and aim.cell and HARDNESS[aim.state] == 0 and kinds and body.map.may_dig(aim.cell):
            yield Action(keys.ATTACK)
        elif pack and now.tick - struck < 200 and not walled_off:
            yield turn._replace(buttons=_outflank(body, mob, pack, turn.yaw))
        elif (behind_a_door or behind_another) and gap < 4 and now.tick - progress <= 60:
            yield turn._replace(buttons=_sidestep(body, mob, turn.yaw))
        elif now.tick - progress > 25 or (mob.kind in ANIMALS and gap > 6) or walled_off:
            if mob.kind not in (*ANIMALS, "skeleton") and now.tick - progress < 70 and not walled_off:
                yield turn  # it will come by itself, if it can
                continue
            try:
                yield from _close_with(body, mob, kinds)
            except Stuck as stuck:
                if archer or not gear.has_bow(body):
                    raise Stuck(f"{stuck}; it cannot get at the {mob.kind}") from None
                archer = True
            if now.tick - struck > (250 if kinds else 900):
                raise Stuck(f"unreachable: cannot get at the {mob.kind}")
            nearest = math.inf
            progress = body.now.tick
            if weapon and body.now.count(weapon):
                yield from body.hold(weapon)
            yield body.face(_middle(mob))
        else:
            yield turn._replace(buttons=_footwork(body, mob, turn.yaw))


def _attack_one(body: Body, id_: int) -> Routine[None]:
    """Fight one mob, and look for it again whenever it is lost from sight."""
    reason = f"no mob with id {id_} is in sight"
    for _ in range(12):
        if not (mob := (yield from look_for(body, id_))):
            break
        if mob.kind not in (*ANIMALS, *HOSTILES):
            raise OptionFailed(f"the entity with id {id_} is a {mob.kind}, and no mob")
        yield from fight(body, mob, ())
        reason = f"the {mob.kind} with id {id_} is gone, but not by this player's blow"
    raise OptionFailed(reason)


@ScriptedController.routine(Attack)
def attack(body: Body, option: Attack) -> Routine[None]:
    """Look for the mob named, or for one of the kind, and fight it."""
    if option.id:
        return (yield from _attack_one(body, option.id))
    reason = f"no {option.target} in sight"
    for _ in range(4):
        # Under `visible` a blow from behind comes from something that has not been seen yet.
        for tick in range(38 if body.now.masked else 1):
            if _quarry(body, option.kinds):
                break
            body.state = "looking"
            if tick <= 1:
                way = -10 if body.shoved is not None and wrap(body.shoved - body.yaw) < 0 else 10
            yield body.turn(body.yaw + way, 5)
        far = [mob for mob in body.now.entities if mob.kind in option.kinds and option.target != "monster"]
        if not (mob := _quarry(body, option.kinds) or next(iter(far), None)):
            break
        yield from fight(body, mob, option.kinds)
        reason = f"the {mob.kind} is gone, but not by this player's blow"
    raise OptionFailed(reason)


def hunt(body: Body, kinds: list[str], drops: DropTracker) -> Routine[None]:
    """Find and kill mobs of some kinds, and pick up their drops, until the option ends."""
    spared: set[int] = set()
    signs = np.isin(np.arange(256), [FIRST_ENTITY + ENTITY[kind] for kind in kinds])
    sighted: list[VisibleEntity] = []

    def found() -> bool:
        sighted[:] = filter(None, [_quarry(body, kinds, spared)])
        return bool(sighted)

    yield from journeys.climb_out(body)
    while True:
        yield from drops.pick_up()
        if kinds[0] not in ANIMALS and not is_night(body.now.time) and not found():
            body.state = "waiting for night"
        elif not found():
            yield from journeys.scout(body, signs, found)
        if sighted:
            spared.add(sighted[0].id)
            with suppress(Stuck):
                x, y, z = yield from fight(body, sighted[0], [sighted[0].kind])
                for _ in range(6):
                    yield body.face((x, y, z))
        yield NOOP


@ScriptedController.routine(Flee)
def flee(body: Body, option: Flee) -> Routine[None]:
    """Run from the nearest monster, or failing one from here."""
    origin = body.now.pos
    yield from gear.wear_the_best(body)
    while True:
        threat = _quarry(body, ("zombie", "skeleton", "creeper", "spider"))
        source = threat.pos if threat else origin
        body.state = "fleeing"
        radius = max(flat_distance(source, body.now.pos) + 6, option.distance + 2)
        yield from travel(body, Destination(astar.AWAY, [source], radius, greed=9, patience=100))
        yield body.turn(body.yaw, body.pitch)
