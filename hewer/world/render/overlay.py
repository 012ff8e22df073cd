"""What is drawn over the view: the hand, the crosshair, the hotbar and gauges, and the open menu.

A stack's item is read by key, because under the CUDA simulator `.item` is NumPy's method.
"""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Words, inline, kernel
from hewer.core import items
from hewer.world.mechanics.inventory import armour_points
from hewer.world.render.colours import ALL, WHITE, mixed, opacity_of, rgb, scaled, tinted
from hewer.world.render.scene import Scene
from hewer.world.render.tiles import AS_CUBE, FRONT, ICONS, SIDE, SPRITE, TOP, level_for, texel_index
from hewer.world.state import Body, Person, Stack

Image: TypeAlias = Annotated[Any, numba.uint8[:, :, ::1]]
Point = tuple[float, float]

_WHITE, _SLOT, _CHOSEN, _ARM, _DIGITS = (SPRITE[name] for name in ("white", "slot", "chosen", "arm", "digit_0"))
_HEART, _FOOD, _BUBBLE, _ARMOUR = (SPRITE[f"{gauge}_0"] for gauge in ("heart", "food", "bubble", "armour"))
_BLACK = 0
_PANEL = rgb(199, 199, 199)
_RIM = rgb(64, 64, 64)
_WELL = rgb(140, 140, 140)
_SLEEP = rgb(0, 0, 13)
_FLAMES = rgb(255, 115, 0)
_WOUND = rgb(204, 0, 0)
_NUDGE = 1 << 14
"""Many texels begin exactly at a pixel's middle, and rounding must not decide on which side of it."""
_FULL_AIR = 300


@inline
def own_rows(first: int, end: int) -> tuple[int, int, int]:
    """The range of rows that this thread draws, of those given. On a GPU a frame's rows are shared out."""
    return first, end, 1


@inline
def _paint(image: Image, row: int, column: int, colour: int, opacity: int) -> None:
    y = np.uint64(row)
    x = np.uint64(column)
    if opacity < ALL:
        colour = mixed(int(image[y, x, 0]) | int(image[y, x, 1]) << 8 | int(image[y, x, 2]) << 16, colour, opacity)
    for channel in range(3):
        image[y, x, channel] = colour >> 8 * channel & 255


@kernel
def _stamp(image: Image, atlas: Words, tile: int, corner: Point, a: Point, b: Point, tint: int, cover: float) -> None:
    """Lay a tile over the parallelogram that has sides `a` (across the tile) and `b` (down it)."""
    scale = 1 / (a[0] * b[1] - a[1] * b[0] + 1e-12)
    level = level_for(1.5 * abs(scale))
    first = max(int(corner[0] + min(a[0], 0.0) + min(b[0], 0.0) + 0.49), 0)
    last = min(int(corner[0] + max(a[0], 0.0) + max(b[0], 0.0) + 0.51), image.shape[1])
    top = max(int(corner[1] + min(a[1], 0.0) + min(b[1], 0.0) + 0.49), 0)
    bottom = min(int(corner[1] + max(a[1], 0.0) + max(b[1], 0.0) + 0.51), image.shape[0])
    # u and v are in fixed point, and a tile's side is 32 bits.
    scale *= 2.0**32
    du = int(b[1] * scale)
    dv = int(-a[1] * scale)
    share = int(cover * ALL)
    start, end, step = own_rows(top, bottom)
    for row in range(start, end, step):
        x = first + 0.5 - corner[0]
        y = row + 0.5 - corner[1]
        u = int((x * b[1] - y * b[0]) * scale) - _NUDGE
        v = int((y * a[0] - x * a[1]) * scale) - _NUDGE
        for column in range(first, last):
            if (u | v) >> 32 == 0:
                texel = atlas[np.uint64(texel_index(tile, u >> 28, v >> 28, level))]
                opacity = opacity_of(texel) * share >> 8
                if opacity > 0:
                    _paint(image, row, column, texel if tint == WHITE else tinted(texel, tint), opacity)
            u += du
            v += dv


@kernel
def _sprite(image: Image, atlas: Words, tile: int, x: float, y: float, side: float) -> None:
    _stamp(image, atlas, tile, (x, y), (side, 0.0), (0.0, side), WHITE, 1.0)


@kernel
def _patch(image: Image, atlas: Words, x: float, y: float, size: Point, colour: int, cover: float) -> None:
    _stamp(image, atlas, _WHITE, (x, y), (size[0], 0.0), (0.0, size[1]), colour, cover)


@kernel
def _cube(image: Image, atlas: Words, state: int, x: float, y: float, side: float, light: int) -> None:
    """A block seen from above one corner, in the square at (x, y)."""
    half, rise, drop = 0.46 * side, 0.23 * side, (0.0, 0.55 * side)
    left = (x + 0.04 * side, y + rise)
    _stamp(image, atlas, 4 * state + TOP, left, (half, -rise), (half, rise), light, 1.0)
    _stamp(image, atlas, 4 * state + FRONT, left, (half, rise), drop, scaled(light, 210), 1.0)
    _stamp(image, atlas, 4 * state + SIDE, (left[0] + half, y + 2 * rise), (half, -rise), drop, scaled(light, 159), 1.0)


@kernel
def _stack(image: Image, atlas: Words, stack: Stack, x: float, y: float, slot: float) -> None:
    """An item in its slot, with its count and its wear. Where digits would not fit, the count is a bar."""
    if stack.n == 0:
        return
    edge = slot // 9
    inner = slot - 2 * edge
    if AS_CUBE[stack["item"]]:
        _cube(image, atlas, AS_CUBE[stack["item"]], x + edge, y + edge, inner, WHITE)
    else:
        _sprite(image, atlas, ICONS + stack["item"], x + edge, y + edge, inner)
    dot = max(slot // 14, 1.0)
    if stack.wear > 0:
        left = 1 - stack.wear / max(items.DURABILITY[stack["item"]], stack.wear)
        _patch(image, atlas, x + edge, y + slot - edge - dot, (inner, dot), _BLACK, 1.0)
        _patch(
            image,
            atlas,
            x + edge,
            y + slot - edge - dot,
            (inner * left, dot),
            int(255 * (1 - left)) | int(255 * left) << 8,
            1.0,
        )
    if stack.n > 1 and slot < 10:
        _patch(image, atlas, x, y + slot - 1, (1 + (slot - 2) * stack.n / 64, 1.0), WHITE, 0.9)
    elif stack.n > 1:
        for place in range(1 + (stack.n > 9)):
            corner = (x + slot - (4 * place + 4) * dot, y + slot - 6 * dot)
            digit = _DIGITS + (stack.n // 10 if place else stack.n) % 10
            _stamp(image, atlas, digit, corner, (8 * dot, 0.0), (0.0, 8 * dot), WHITE, 1.0)


@kernel
def _gauge(image: Image, atlas: Words, tile: int, halves: int, x: float, y: float, step: float) -> None:
    """Ten icons, from `x` toward the side that `step` points to."""
    for n in range(10):
        _sprite(image, atlas, tile + min(max(halves - 2 * n, 0), 2), x + n * step + min(step, 0.0), y, abs(step))


@kernel
def _hand(image: Image, atlas: Words, person: Person, body: Body, light: int) -> None:
    size = float(min(image.shape[0], image.shape[1]))
    stack, swing = person.slots[person.held], math.sin(math.pi * (person.swing / 6) ** 1.5)
    lowered = 0.12 * (1 - min(person.charge / items.COOLDOWN[stack["item"]], 1.0)) if person.swing == 0 else 0.0
    x, y = 0.5 * image.shape[1] + 0.17 * image.shape[1] - 0.12 * swing * size, image.shape[0] + lowered * size
    if body.charging:
        x, y = 0.5 * image.shape[1] - 0.02 * size, y - 0.03 * size * (1 + person.using // 2 % 2)
    if stack.n == 0:
        tip, arm = (x + 0.03 * size, y - (0.24 + 0.07 * swing) * size), (0.16 * size, 0.4 * size)
        wide, deep = (0.12 * size, -0.045 * size), (-0.035 * size, 0.055 * size)
        _stamp(image, atlas, _ARM, tip, deep, arm, scaled(light, 184), 1.0)
        _stamp(image, atlas, _ARM, tip, wide, arm, light, 1.0)
    elif AS_CUBE[stack["item"]]:
        _cube(image, atlas, AS_CUBE[stack["item"]], x, y - (0.29 + 0.05 * swing) * size, 0.4 * size, light)
    else:
        # Icons point up and to the right. Mirrored, a tool leans toward the crosshair, and it turns about its grip.
        side, turn = 0.4 * size, 0.35 - 0.9 * swing
        a, b = (-side * math.cos(turn), -side * math.sin(turn)), (-side * math.sin(turn), side * math.cos(turn))
        _stamp(image, atlas, ICONS + stack["item"], (x + 0.27 * size - b[0], y + 0.03 * size - b[1]), a, b, light, 1.0)
    spare = person.slots[items.OFFHAND]
    if spare.n > 0:
        raised = 0.15 if person.using > 0 and not body.charging else 0.0
        corner = (0.33 * image.shape[1] + (raised - 0.4) * size, image.shape[0] - (0.27 + raised) * size)
        _stamp(image, atlas, ICONS + spare["item"], corner, (0.45 * size, 0.0), (0.0, 0.45 * size), light, 1.0)


@inline
def _invert(image: Image, top: int, bottom: int, left: int, right: int) -> None:
    start, end, step = own_rows(max(top, 0), min(bottom, image.shape[0]))
    for row in range(start, end, step):
        for column in range(max(left, 0), min(right, image.shape[1])):
            # Pushed away from mid grey, where a plain inverse would not show.
            bright = image[row, column, 1] > 150
            for c in range(3):
                image[row, column, c] = (255 - image[row, column, c]) // 2 + (20 if bright else 127)


@kernel
def _crosshair(image: Image) -> None:
    height, width = image.shape[0], image.shape[1]
    thick = max(height // 240, 1)
    arm, row, column = max(height // 45, 1), (height - thick + 1) // 2, (width - thick + 1) // 2
    _invert(image, row, row + thick, column - arm, column + thick + arm)
    _invert(image, row - arm, row, column, column + thick)
    _invert(image, row + thick, row + thick + arm, column, column + thick)


@kernel
def _menu(image: Image, atlas: Words, person: Person, slot: float) -> None:
    """The inventory: armour and the off hand, then the three rows, then the hotbar."""
    height, width = float(image.shape[0]), float(image.shape[1])
    gap, line = max(slot // 3, 1.0), max(slot // 14, 1.0)
    x, y = (width - 9 * slot) // 2, (height - 5 * slot - 2 * gap) // 2
    _patch(image, atlas, 0.0, 0.0, (width, height), _BLACK, 0.6)
    _patch(image, atlas, x - gap, y - gap, (9 * slot + 2 * gap, 5 * slot + 4 * gap), _PANEL, 1.0)
    for n in range(items.OFFHAND + 1):
        top = y + (4 * slot + 2 * gap if n < items.HOTBAR else 0 if n >= items.SLOTS else n // 9 * slot + gap)
        left = x + (8 if n == items.OFFHAND else n % 9) * slot
        _patch(image, atlas, left, top, (slot - line, slot - line), _RIM, 1.0)
        _patch(image, atlas, left + line, top + line, (slot - 2 * line, slot - 2 * line), _WELL, 1.0)
        _stack(image, atlas, person.slots[n], left, top, slot)


@kernel
def draw_overlay(image: Image, atlas: Words, scene: Scene) -> None:
    person, body, light = scene.person, scene.body, scene.sky.lights[scene.camera.light]
    height, width = image.shape[0], image.shape[1]
    whole = (float(width), float(height))
    if person.asleep > 0:
        _patch(image, atlas, 0.0, 0.0, whole, _SLEEP, min(person.asleep / 100, 0.9))
    elif min(height, width) >= 16:
        _hand(image, atlas, person, body, light)
        _crosshair(image)
    if body.burning > 0:
        _patch(image, atlas, 0.0, 0.0, whole, _FLAMES, 0.2 + 0.03 * (body.burning % 4))
    if body.invulnerable > 14 or body.health <= 0:
        _patch(image, atlas, 0.0, 0.0, whole, _WOUND, 0.2)

    slot = float(min(width // 10, max(height // 13, min(height // 10, 12))))
    if slot < 2:
        return
    left, top = (width - 9 * slot) // 2, height - slot
    for n in range(items.HOTBAR):
        _sprite(image, atlas, _CHOSEN if n == person.held else _SLOT, left + n * slot, top, slot)
        _stack(image, atlas, person.slots[n], left + n * slot, top, slot)
    step, right, armour = max(0.44 * slot // 1, 1.0), left + 9 * slot, armour_points(person)
    top -= step + slot // 8
    _gauge(image, atlas, _HEART, math.ceil(body.health), left, top, step)
    _gauge(image, atlas, _FOOD, person.food, right, top, -step)
    if armour > 0:
        _gauge(image, atlas, _ARMOUR, armour, left, top - step - slot // 12, step)
    if person.air < _FULL_AIR:
        _gauge(image, atlas, _BUBBLE, math.ceil(20 * person.air / _FULL_AIR), right, top - step - slot // 12, -step)
    if person.menu:
        _menu(image, atlas, person, slot)
