"""Dead reckoning: the observations that one real observation predicts, for a controller that plays blind.

It predicts walking, jumping, swimming, the crosshair, digging, placing a cube, taking up a tool and picking up drops.
Mobs stand still in it, a dug block drops nothing, and images stay as they were. With no blocks, the ground is flat.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from hewer.core import action as keys
from hewer.core import blocks, geometry, items
from hewer.core.action import Action
from hewer.core.blocks import AIR, BASE, COLLISION, FLUID, OUTLINE, SOLID, UNKNOWN, WATER
from hewer.core.geometry import Cell
from hewer.core.observation import GRID, SIDEWAYS, VERTICAL
from hewer.core.percept import Percept
from hewer.core.recenter import entity_rows, keep_entities, seen_from
from hewer.core.rules import ENTITY, EYE, REACH

_HALF_WIDTH = 0.3
_HEIGHT = 1.8
_SKIN = 1e-7
"""Boxes that overlap by less than this only touch."""
_DIG_PAUSE = 5
"""Ticks from breaking one block to starting on the next."""
_RAYS: Any = geometry
"""Its kernels are used as the plain Python that they were written in."""


class _Hit(NamedTuple):
    """The block under the crosshair."""

    cell: Cell
    normal: Cell
    distance: float


def _drag(in_water: bool, on_ground: bool) -> float:
    """The share of its sideways speed that a player keeps from one tick to the next."""
    if in_water:
        return 0.8
    return 0.546 if on_ground else 0.91


def _next_rise(rise: float, in_water: bool) -> float:
    """A player's upward speed after one more tick of gravity."""
    return rise * 0.8 - 0.005 if in_water else (rise - 0.08) * 0.98


class ForwardModel:
    """Steps a copy of one observation forward by the game's rules.

    Args:
        now: The real observation to start from.
        last: The action that led up to it.
    """

    def __init__(self, now: Percept, last: Action) -> None:
        self.pos = list(now.pos)
        self.yaw = now.yaw
        self.pitch = now.pitch
        self._now = now
        self._origin = now.cell
        self._floor = now.y
        self._base = {key: np.array(value) for key, value in now.obs.items()}
        """The observation as it would be seen from where the player started."""
        self._grid: Any = self._base["blocks"].reshape(GRID) if "blocks" in now.obs else None
        self._grounded = bool(now.on_ground)
        drag = _drag(now.in_water, now.on_ground)
        rise = 0.0 if now.on_ground and not now.in_water else now.moved[1]
        self._speed = [now.moved[0] * drag, _next_rise(rise, now.in_water), now.moved[2] * drag]
        self._sprinting = bool(last.buttons & keys.SPRINT)
        self._dig_pause = 0
        self._digging = now.aim.cell
        self._dig_progress = float(now.obs["crosshair"][9]) if now.aim.cell else 0.0

    def after(self, action: Action) -> Percept | None:
        """The next tick, if this action is taken. None if that cannot be predicted."""
        self.yaw = (self.yaw + action.yaw + 180) % 360 - 180
        self.pitch = min(max(self.pitch + action.pitch, -90), 90)
        if not self._use_hands(action):
            return None
        self._walk(action.buttons)
        if self._grid is not None:
            self._pick_up()
        obs = seen_from(self._base, self.pos)
        obs["look"][:] = self.yaw, self.pitch
        if self._grid is not None or not self._now.in_water:
            obs["flags"][:2] = self._grounded, self._in_water()
        if self._grid is not None and not self._now.aim.entity:
            obs["crosshair"][:] = 0
            if hit := self._aim():
                offset = (at - math.floor(own) for at, own in zip(hit.cell, self.pos, strict=True))
                obs["crosshair"][:] = 1, self._block(*hit.cell), *offset, *hit.normal, hit.distance, self._dig_progress
        self._now = Percept(obs, self._now)
        return self._now

    def _index(self, x: int, y: int, z: int) -> Cell | None:
        """Where a cell is in the grid, if it is in it."""
        i = x - self._origin[0] + SIDEWAYS
        j = y - self._origin[1] + VERTICAL
        k = z - self._origin[2] + SIDEWAYS
        inside = 0 <= j < GRID[0] and 0 <= k < GRID[1] and 0 <= i < GRID[2]
        return (j, k, i) if inside and self._grid is not None else None

    def _block(self, x: int, y: int, z: int) -> int:
        """A cell's state. An unknown one is taken to be stone below where the player started, and air above."""
        index = self._index(x, y, z)
        state = self._grid.item(index) if index else UNKNOWN
        if state != UNKNOWN:
            return state
        return blocks.STONE if y < self._floor - 0.5 else AIR

    def _set_block(self, cell: Cell, state: int) -> None:
        if index := self._index(*cell):
            self._grid[index] = state

    def _collisions(self, pos: list[float]) -> list[list[float]]:
        """The boxes of the blocks that a player here would cut into, each as its low corner and then its high one."""
        low = (pos[0] - _HALF_WIDTH, pos[1], pos[2] - _HALF_WIDTH)
        high = (pos[0] + _HALF_WIDTH, pos[1] + _HEIGHT, pos[2] + _HALF_WIDTH)
        spans = (range(math.floor(a + _SKIN), math.ceil(b - _SKIN)) for a, b in zip(low, high, strict=True))
        found = []
        for cell in itertools.product(*spans):
            state = self._block(*cell)
            if SOLID[state]:
                box = (COLLISION[state] + (cell + cell)).tolist()
                if all(box[n] < high[n] - _SKIN and box[n + 3] > low[n] + _SKIN for n in range(3)):
                    found.append(box)
        return found

    def _slide(self, axis: int) -> bool:
        """Move along one axis. Returns whether a block was in the way."""
        step = self._speed[axis]
        to = list(self.pos)
        to[axis] += step
        if not step or not (boxes := self._collisions(to)):
            self.pos = to
            return False
        if step > 0:
            stop = min(box[axis] for box in boxes) - (_HEIGHT if axis == 1 else _HALF_WIDTH)
        else:
            stop = max(box[axis + 3] for box in boxes) + (0 if axis == 1 else _HALF_WIDTH)
        if -_SKIN <= (stop - self.pos[axis]) / step <= 1:
            self.pos[axis] = stop
        self._speed[axis] = 0.0
        return True

    def _in_water(self) -> bool:
        x, y, z = self.pos
        return bool(BASE[self._block(math.floor(x), math.floor(y + 0.1), math.floor(z))] == WATER)

    def _walk(self, buttons: int) -> None:
        speed = self._speed
        in_water = self._in_water()
        forward = bool(buttons & keys.FORWARD) - bool(buttons & keys.BACK)
        left = bool(buttons & keys.LEFT) - bool(buttons & keys.RIGHT)
        self._sprinting = (self._sprinting or bool(buttons & keys.SPRINT)) and forward > 0 and not in_water
        sine = math.sin(math.radians(self.yaw))
        cosine = math.cos(math.radians(self.yaw))
        if buttons & keys.JUMP and in_water:
            speed[1] += 0.04
        elif buttons & keys.JUMP and self._grounded:
            speed[1] = 0.42
            if self._sprinting:
                speed[0] -= 0.2 * sine
                speed[2] += 0.2 * cosine
        push = (0.1 if self._grounded and not in_water else 0.02) * (1.3 if self._sprinting else 1)
        push *= (0.3 if buttons & keys.SNEAK else 1) * (math.sqrt(0.5) if forward and left else 0.98)
        speed[0] += (left * cosine - forward * sine) * push
        speed[2] += (forward * cosine + left * sine) * push
        drag = _drag(in_water, self._grounded)
        falling = speed[1] < 0
        self._grounded = self._slide(1) and falling
        bumped = self._slide(0) | self._slide(2)
        if bumped:
            self._sprinting = False
        speed[0] *= drag
        speed[1] = 0.3 if in_water and bumped else _next_rise(speed[1], in_water)  # a swimmer climbs out at a bank
        speed[2] *= drag

    def _aim(self) -> _Hit | None:
        eye = (self.pos[0], self.pos[1] + EYE, self.pos[2])
        direction = _RAYS.look_vector.py_func(self.yaw, self.pitch)
        inverse = _RAYS.reciprocal.py_func(direction)
        cell = _RAYS.cell_of.py_func(eye)
        crossings = _RAYS.first_crossings.py_func(eye, inverse)
        gone = 0.0
        while gone <= REACH and self._grid is not None:
            state = self._block(*cell)
            if state != AIR and not FLUID[state]:
                box = (OUTLINE[state] + (cell + cell)).tolist()
                distance, axis = _RAYS.ray_box.py_func(eye, inverse, box[:3], box[3:])
                if distance <= REACH:
                    sign = -1 if direction[axis] > 0 else 1
                    x, y, z = (sign if n == axis else 0 for n in range(3))
                    return _Hit(cell, (x, y, z), distance)
            cell, crossings, gone = _RAYS.next_cell.py_func(cell, crossings, inverse)
        return None

    def _use_hands(self, action: Action) -> bool:
        """Change the held item, dig and place. Returns whether the result can be predicted."""
        hud = self._base
        buttons = action.buttons
        if slots := [slot for slot in range(items.HOTBAR) if buttons & keys.HOTBAR_1 << slot]:
            hud["held"][0] = slots[-1]
        if action.verb == keys.EQUIP and action.item in hud["item_ids"][: items.HOTBAR]:
            hud["held"][0] = hud["item_ids"].tolist().index(action.item)
        elif action.verb:
            return False
        slot = int(hud["held"][0])
        item = hud["item_ids"][slot]
        hit = self._aim() if buttons & (keys.ATTACK | keys.USE) else None
        self._dig(item, hit if buttons & keys.ATTACK else None)
        if not buttons & keys.USE or items.FOOD[item]:
            return True
        if hit and blocks.CUBE[items.PLACES[item]]:
            self._place(slot, hit)
            return True
        return False

    def _dig(self, tool: int, hit: _Hit | None) -> None:
        self._dig_pause = max(self._dig_pause - 1, -1)
        if hit is None or self._dig_pause >= 0:
            self._dig_progress = 0.0
            return
        if hit.cell != self._digging:
            self._digging = hit.cell
            self._dig_progress = 0.0
        rate = items.DIG_RATE[tool, self._block(*hit.cell)] / (1 if self._grounded else 5)
        self._dig_progress += rate
        if self._dig_progress >= 1 - 1e-9:
            self._set_block(hit.cell, AIR)
            self._dig_progress = 0.0
            self._dig_pause = _DIG_PAUSE if rate < 1 else 0

    def _place(self, slot: int, hit: _Hit) -> None:
        hud = self._base
        x, y, z = (at + step for at, step in zip(hit.cell, hit.normal, strict=True))
        before = self._block(x, y, z)
        self._set_block((x, y, z), items.PLACES[hud["item_ids"][slot]])
        if self._collisions(self.pos):
            self._set_block((x, y, z), before)
            return
        hud["counts"][slot] -= 1
        if hud["counts"][slot] <= 0:
            hud["item_ids"][slot] = 0

    def _pick_up(self) -> None:
        hud = self._base
        rows = entity_rows(hud)
        dx, dy, dz = (rows[:, 2:5] + (hud["pos"] - self.pos)).T
        taken = (rows[:, 0] == ENTITY["item"]) & (np.maximum(abs(dx), abs(dz)) < 1.4) & (dy > -0.7) & (dy < 2.3)
        for item, count in rows[taken, 7:9].astype(int).tolist():
            slots = hud["item_ids"][: items.SLOTS].tolist()
            if item in slots or 0 in slots:
                slot = slots.index(item if item in slots else 0)
                hud["item_ids"][slot] = item
                hud["counts"][slot] += count
        if taken.any():
            keep_entities(hud, ~taken)
