"""Lays out what is drawn over the view: the hand, the crosshair, the hotbar and gauges, and the open menu."""

import math

from hewer._jit.compiler import kernel
from hewer.core import items
from hewer.world.mechanics.inventory import armour_points
from hewer.world.mechanics.player import FULL_AIR
from hewer.world.render.colours import WHITE, rgb, scaled
from hewer.world.render.stamps import INVERSE, Hud, Point, add_stamp
from hewer.world.render.tiles import AS_CUBE, FRONT, ICONS, SIDE, SPRITE, TOP
from hewer.world.state import Body, Person, Stack

_BLANK, _SLOT, _CHOSEN, _ARM, _DIGITS = (SPRITE[name] for name in ("white", "slot", "chosen", "arm", "digit_0"))
_HEART, _FOOD, _BUBBLE, _ARMOUR = (SPRITE[f"{gauge}_0"] for gauge in ("heart", "food", "bubble", "armour"))
_BLACK = rgb(0, 0, 0)
_PANEL = rgb(199, 199, 199)
_RIM = rgb(64, 64, 64)
_WELL = rgb(140, 140, 140)
_SLEEP = rgb(0, 0, 13)
_FLAMES = rgb(255, 115, 0)
_WOUND = rgb(204, 0, 0)


@kernel
def _sprite(hud: Hud, tile: int, x: float, y: float, size: Point) -> None:
    add_stamp(hud, tile, (x, y), (size[0], 0.0), (0.0, size[1]), WHITE, 1.0)


@kernel
def _patch(hud: Hud, x: float, y: float, size: Point, colour: int, cover: float) -> None:
    add_stamp(hud, _BLANK, (x, y), (size[0], 0.0), (0.0, size[1]), colour, cover)


@kernel
def _cube(hud: Hud, state: int, x: float, y: float, side: float, light: int) -> None:
    """A block seen from above one corner, in the square at (x, y)."""
    half = 0.46 * side
    rise = 0.23 * side
    drop = 0.0, 0.55 * side
    left = x + 0.04 * side, y + rise
    add_stamp(hud, 4 * state + TOP, left, (half, -rise), (half, rise), light, 1.0)
    add_stamp(hud, 4 * state + FRONT, left, (half, rise), drop, scaled(light, 210), 1.0)
    add_stamp(hud, 4 * state + SIDE, (left[0] + half, y + 2 * rise), (half, -rise), drop, scaled(light, 159), 1.0)


@kernel
def _stack(hud: Hud, stack: Stack, x: float, y: float, slot: float) -> None:
    """An item in its slot, with its count and its wear. Where digits would not fit, the count is a bar."""
    if stack.n == 0:
        return
    edge = slot // 9
    inner = slot - 2 * edge
    if AS_CUBE[stack.item]:
        _cube(hud, AS_CUBE[stack.item], x + edge, y + edge, inner, WHITE)
    else:
        _sprite(hud, ICONS + stack.item, x + edge, y + edge, (inner, inner))
    dot = max(slot // 14, 1.0)
    if stack.wear > 0:
        left = 1 - stack.wear / max(items.DURABILITY[stack.item], stack.wear)
        colour = int(255 * (1 - left)) | int(255 * left) << 8
        _patch(hud, x + edge, y + slot - edge - dot, (inner, dot), _BLACK, 1.0)
        _patch(hud, x + edge, y + slot - edge - dot, (inner * left, dot), colour, 1.0)
    if stack.n > 1 and slot < 10:
        _patch(hud, x, y + slot - 1, (1 + (slot - 2) * stack.n / 64, 1.0), WHITE, 0.9)
    elif stack.n > 1:
        for place in range(2 if stack.n > 9 else 1):
            digit = _DIGITS + (stack.n // 10 if place else stack.n) % 10
            _sprite(hud, digit, x + slot - (4 * place + 4) * dot, y + slot - 6 * dot, (8 * dot, 8 * dot))


@kernel
def _gauge(hud: Hud, tile: int, halves: int, x: float, y: float, step: float) -> None:
    """Ten icons, from `x` toward the side that `step` points to."""
    for n in range(10):
        _sprite(hud, tile + min(max(halves - 2 * n, 0), 2), x + n * step + min(step, 0.0), y, (abs(step), abs(step)))


@kernel
def _hand(hud: Hud, person: Person, body: Body, light: int) -> None:
    size = float(min(hud.height, hud.width))
    stack = person.slots[person.held]
    swing = math.sin(math.pi * (person.swing / 6) ** 1.5)
    lowered = 0.12 * (1 - min(person.charge / items.COOLDOWN[stack.item], 1.0)) if person.swing == 0 else 0.0
    x = 0.67 * hud.width - 0.12 * swing * size
    y = hud.height + lowered * size
    if body.charging:
        x = 0.5 * hud.width - 0.02 * size
        y -= 0.03 * size * (1 + person.using // 2 % 2)
    if stack.n == 0:
        tip = x + 0.03 * size, y - (0.24 + 0.07 * swing) * size
        arm = 0.16 * size, 0.4 * size
        add_stamp(hud, _ARM, tip, (-0.035 * size, 0.055 * size), arm, scaled(light, 184), 1.0)
        add_stamp(hud, _ARM, tip, (0.12 * size, -0.045 * size), arm, light, 1.0)
    elif AS_CUBE[stack.item]:
        _cube(hud, AS_CUBE[stack.item], x, y - (0.29 + 0.05 * swing) * size, 0.4 * size, light)
    else:
        # Icons point up and to the right. Mirrored, a tool leans toward the crosshair, and it turns about its grip.
        turn = 0.35 - 0.9 * swing
        a = -0.4 * size * math.cos(turn), -0.4 * size * math.sin(turn)
        b = a[1], -a[0]
        add_stamp(hud, ICONS + stack.item, (x + 0.27 * size - b[0], y + 0.03 * size - b[1]), a, b, light, 1.0)
    spare = person.slots[items.OFFHAND]
    if spare.n > 0:
        raised = 0.15 if person.using > 0 and not body.charging else 0.0
        corner = 0.33 * hud.width + (raised - 0.4) * size, hud.height - (0.27 + raised) * size
        add_stamp(hud, ICONS + spare.item, corner, (0.45 * size, 0.0), (0.0, 0.45 * size), light, 1.0)


@kernel
def _crosshair(hud: Hud) -> None:
    thick = float(max(hud.height // 240, 1))
    arm = float(max(hud.height // 45, 1))
    x = (hud.width - thick + 1) // 2
    y = (hud.height - thick + 1) // 2
    _sprite(hud, INVERSE, x - arm, y, (thick + 2 * arm, thick))
    _sprite(hud, INVERSE, x, y - arm, (thick, arm))
    _sprite(hud, INVERSE, x, y + thick, (thick, arm))


@kernel
def _menu(hud: Hud, person: Person, slot: float) -> None:
    """The inventory: armour and the off hand, then the three rows, then the hotbar."""
    gap = max(slot // 3, 1.0)
    line = max(slot // 14, 1.0)
    x = (hud.width - 9 * slot) // 2
    y = (hud.height - 5 * slot - 2 * gap) // 2
    _patch(hud, 0.0, 0.0, (float(hud.width), float(hud.height)), _BLACK, 0.6)
    _patch(hud, x - gap, y - gap, (9 * slot + 2 * gap, 5 * slot + 4 * gap), _PANEL, 1.0)
    for n in range(items.OFFHAND + 1):
        top = y + (4 * slot + 2 * gap if n < items.HOTBAR else 0 if n >= items.SLOTS else n // 9 * slot + gap)
        left = x + (8 if n == items.OFFHAND else n % 9) * slot
        _patch(hud, left, top, (slot - line, slot - line), _RIM, 1.0)
        _patch(hud, left + line, top + line, (slot - 2 * line, slot - 2 * line), _WELL, 1.0)
        _stack(hud, person.slots[n], left, top, slot)


@kernel
def _hotbar(hud: Hud, person: Person, body: Body, slot: float) -> None:
    """With the gauges above it."""
    left = (hud.width - 9 * slot) // 2
    right = left + 9 * slot
    top = hud.height - slot
    for n in range(items.HOTBAR):
        _sprite(hud, _CHOSEN if n == person.held else _SLOT, left + n * slot, top, (slot, slot))
        _stack(hud, person.slots[n], left + n * slot, top, slot)
    step = max(0.44 * slot // 1, 1.0)
    top -= step + slot // 8
    _gauge(hud, _HEART, math.ceil(body.health), left, top, step)
    _gauge(hud, _FOOD, person.food, right, top, -step)
    top -= step + slot // 12
    armour = armour_points(person)
    if armour > 0:
        _gauge(hud, _ARMOUR, armour, left, top, step)
    if person.air < FULL_AIR:
        _gauge(hud, _BUBBLE, math.ceil(20 * person.air / FULL_AIR), right, top, -step)


@kernel
def lay_out(hud: Hud, person: Person, body: Body, light: int) -> None:
    """Fill an empty HUD. `light` is the colour of that on the hand."""
    frame = float(hud.width), float(hud.height)
    if person.asleep > 0:
        _patch(hud, 0.0, 0.0, frame, _SLEEP, min(person.asleep / 100, 0.9))
    elif min(hud.height, hud.width) >= 16:
        _hand(hud, person, body, light)
        _crosshair(hud)
    if body.burning > 0:
        _patch(hud, 0.0, 0.0, frame, _FLAMES, 0.2 + 0.03 * (body.burning % 4))
    if body.invulnerable > 14 or body.health <= 0:
        _patch(hud, 0.0, 0.0, frame, _WOUND, 0.2)
    slot = float(min(hud.width // 10, max(hud.height // 13, min(hud.height // 10, 12))))
    if slot >= 2:
        _hotbar(hud, person, body, slot)
        if person.menu:
            _menu(hud, person, slot)
