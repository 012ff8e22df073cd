"""Armour, the shield and the bow."""

import math

from hewer.core import action as keys
from hewer.core import items
from hewer.core.action import Action
from hewer.core.blocks import SOLID
from hewer.core.geometry import Vec
from hewer.core.percept import VisibleEntity, flat_distance
from hewer.core.rules import ANIMALS, HOSTILES, ITEM, SIZES
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, bearing, wrap
from hewer.policies.scripted.routines.approach import entity_with

_DRAW = 20
"""The ticks that a bow takes to draw fully."""
_ARROW_SPEED = 3.0
_DRAG = 0.99
_GRAVITY = 0.05
_CLEARANCE = 0.7
"""How far an arrow must pass from the side of any other mob, which may move while it flies."""


def wear_the_best(body: Body) -> Routine[None]:
    """Put on the best armour held for each part of the body, and a shield."""
    for slot in range(items.ARMOUR, items.OFFHAND + 1):
        fitting = [item for item in body.now.inventory if items.WORN_IN[ITEM[item]] == slot]
        best = max(fitting, key=lambda item: items.ARMOUR_POINTS[ITEM[item]], default=None)
        worn = body.now.obs["item_ids"][slot]
        if best and (not worn or items.ARMOUR_POINTS[ITEM[best]] > items.ARMOUR_POINTS[worn]):
            yield from body.command(keys.EQUIP, best)


def _click_is_idle(body: Body) -> bool:
    """Whether the use button would leave what is under the crosshair alone."""
    return not (body.now.aim.cell and hands.ANSWERS_CLICKS[body.now.aim.state])


class Shield:
    """Says when to raise the shield, through one fight."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self._charging: dict[int, tuple[int, int]] = {}
        """The first and the latest tick on which each monster has been seen with a drawn bow or a lit fuse."""

    def is_needed(self, cornered: bool) -> bool:
        """Call it on each tick. `cornered` says that a blow is coming, which cannot be dodged or struck first."""
        body = self.body
        now = body.now
        weapon = now.held == "air" or now.held.endswith(("sword", "axe", "shovel"))
        if now.obs["item_ids"][items.OFFHAND] != ITEM["shield"] or not weapon or not _click_is_idle(body):
            return False
        needed = cornered
        for mob in now.hostiles:
            first, latest = self._charging.get(mob.id, (0, -100))
            if mob.charging:
                first = first if now.tick - latest < 3 else now.tick
                latest = now.tick
                self._charging[mob.id] = first, latest
            if abs(wrap(bearing(mob.pos[0] - now.x, mob.pos[2] - now.z) - now.yaw)) > 80:
                continue
            if mob.kind == "skeleton":  # it lets go after 20 ticks, and the arrow flies 1.5 blocks a tick
                needed |= latest - first >= 11 - body.delay and now.tick - latest <= mob.distance / 1.3 + 2
            elif mob.charging:  # a creeper bursts after 30
                needed |= latest - first >= 20 - body.delay
        return needed


def has_bow(body: Body) -> bool:
    """Whether a bow is held, and an arrow that the mission does not ask for."""
    wanted = body.mission.items.get("arrow", 0)
    return bool(body.now.count("bow")) and body.now.count("arrow") > wanted and body.keep != "arrow"


def _mark(body: Body, mob: VisibleEntity, velocity: Vec) -> Vec:
    """The point to aim at, allowing for the mob's walk and the arrow's fall."""
    x, y, z = mob.pos
    far = math.dist(body.eye, mob.pos)
    ticks = math.log(max(1 - far * (1 - _DRAG) / _ARROW_SPEED, 0.1), _DRAG)
    fall = 0.1 + _GRAVITY * ticks * max(ticks - 1, 0) / 2
    return x + velocity[0] * ticks, y + 0.65 * SIZES[mob.kind][1] + fall, z + velocity[2] * ticks


def has_clear_shot(body: Body, mob: VisibleEntity, alone: bool) -> bool:
    """Whether no block or player is on the line to a mob, and, if it is to be hit `alone`, no other mob."""
    eye = body.eye
    far = max(flat_distance(eye, mob.pos), 0.01)
    dx, dz = (mob.pos[0] - eye[0]) / far, (mob.pos[2] - eye[2]) / far
    for other in body.now.entities:
        if other.id != mob.id and (other.kind == "player" or (alone and other.kind in (*ANIMALS, *HOSTILES))):
            x, z = other.pos[0] - eye[0], other.pos[2] - eye[2]
            if 0 < x * dx + z * dz < far + 6 and abs(x * dz - z * dx) < SIZES[other.kind][0] / 2 + _CLEARANCE:
                return False
    return is_in_the_open(body, mob)


def is_in_the_open(body: Body, mob: VisibleEntity) -> bool:
    """Whether no solid block lies between the eye and a mob."""
    eye = body.eye
    mark = (mob.pos[0], mob.pos[1] + 0.65 * SIZES[mob.kind][1], mob.pos[2])
    steps = math.ceil(4 * math.dist(eye, mark))
    line = ([math.floor(a + (b - a) * n / steps) for a, b in zip(eye, mark, strict=True)] for n in range(1, steps))
    return not any(SOLID[body.map.at(*cell)] for cell in line)


def shoot(body: Body, mob: VisibleEntity, alone: bool) -> Routine[bool]:
    """Draw, aim and let go, or lower the bow if the shot is spoilt. Returns whether an arrow flew."""
    yield from body.hold("bow")
    body.state = "shooting"
    velocity = (0.0, 0.0, 0.0)
    drawn = 0
    for _ in range(4 * _DRAW):
        seen = entity_with(body, mob.id)
        if seen:
            vx, _, vz = (0.7 * old + 0.3 * (a - b) for old, a, b in zip(velocity, seen.pos, mob.pos, strict=True))
            velocity = (vx, 0.0, vz)
            mob = seen
        turn = body.face(_mark(body, mob, velocity), keys.USE if drawn or _click_is_idle(body) else 0)
        if drawn > _DRAW and seen and has_clear_shot(body, mob, alone) and abs(turn.yaw) + abs(turn.pitch) < 2:
            yield turn._replace(buttons=0)
            yield from body.settle()
            return True
        if (drawn > _DRAW and not seen) or (mob.kind == "creeper" and mob.distance < 3.5):
            break
        drawn += bool(turn.buttons)
        yield turn
    # Letting go would loose the arrow, and changing hands does not.
    yield Action(keys.HOTBAR_1 << (int(body.now.obs["held"][0]) + 1) % items.HOTBAR)
    yield from body.settle()
    return False
