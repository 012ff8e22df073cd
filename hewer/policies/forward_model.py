"""Dead reckoning: the observations that one real observation foretells, for a controller that plays blind.

It foresees walking, jumping, swimming, the crosshair, digging, placing a cube, taking up a tool and picking up drops.
Mobs stand still in it, a dug block drops nothing, and images stay as they were. With no blocks, the ground is flat.
"""

import itertools
import math
from typing import Any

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

_HALF, _TALL, _SKIN = 0.3, 1.8, 1e-7
_DIG_PAUSE = 5
_RAYS: Any = geometry
"""Its kernels are used as the plain Python that they were written in."""


class ForwardModel:
    """`last` is the action that led up to `now`."""

    def __init__(self, now: Percept, last: Action) -> None:
        self._now, self._origin, self._floor = now, now.cell, now.y
        self._base = {key: np.array(value) for key, value in now.obs.items()}
        self._grid = self._base["blocks"].reshape(GRID) if "blocks" in now.obs else None
        self.pos, self.yaw, self.pitch, self._grounded = list(now.pos), now.yaw, now.pitch, bool(now.on_ground)
        drag = 0.8 if now.in_water else 0.546 if now.on_ground else 0.91
        rise = now.moved[1] * 0.8 - 0.005 if now.in_water else ((not now.on_ground) * now.moved[1] - 0.08) * 0.98
        self._speed = [now.moved[0] * drag, rise, now.moved[2] * drag]
        self._sprinting, self._pause = bool(last.buttons & keys.SPRINT), 0
        self._digging, self._dug = now.aim.cell, float(now.obs["crosshair"][9]) if now.aim.cell else 0.0

    def _index(self, x: int, y: int, z: int) -> Cell | None:
        i, j, k = x - self._origin[0] + SIDEWAYS, y - self._origin[1] + VERTICAL, z - self._origin[2] + SIDEWAYS
        return (j, k, i) if self._grid is not None and 0 <= j < GRID[0] and 0 <= k < GRID[1] > i >= 0 else None

    def _at(self, x: int, y: int, z: int) -> int:
        state = self._grid.item(index) if (index := self._index(x, y, z)) else UNKNOWN  # type: ignore[union-attr]
        return state if state != UNKNOWN else blocks.STONE if y < self._floor - 0.5 else AIR

    def _put(self, cell: Cell, state: int) -> None:
        if index := self._index(*cell):
            self._grid[index] = state  # type: ignore[index]

    def _boxes(self, pos: list[float]) -> list[list[float]]:
        """Those of the blocks that a player here would cut into."""
        low, high = (pos[0] - _HALF, pos[1], pos[2] - _HALF), (pos[0] + _HALF, pos[1] + _TALL, pos[2] + _HALF)
        spans = (range(math.floor(a + _SKIN), math.ceil(b - _SKIN)) for a, b in zip(low, high, strict=True))
        cells = ((cell, state) for cell in itertools.product(*spans) if SOLID[state := self._at(*cell)])
        boxes = ((COLLISION[state] + cell * 2).tolist() for cell, state in cells)
        return [box for box in boxes if all(box[n] < high[n] - _SKIN and box[n + 3] > low[n] + _SKIN for n in range(3))]

    def _slide(self, axis: int) -> bool:
        """Move along one axis. Returns whether a block was in the way."""
        step, to = self._speed[axis], list(self.pos)
        to[axis] += step
        if not step or not (boxes := self._boxes(to)):
            self.pos = to
            return False
        behind, ahead = (0, _TALL) if axis == 1 else (_HALF, _HALF)
        stop = min(box[axis] for box in boxes) - ahead if step > 0 else max(box[axis + 3] for box in boxes) + behind
        if -_SKIN <= (stop - self.pos[axis]) / step <= 1:
            self.pos[axis] = stop
        self._speed[axis] = 0.0
        return True

    def _wet(self) -> bool:
        return bool(BASE[self._at(*(math.floor(at) for at in (self.pos[0], self.pos[1] + 0.1, self.pos[2])))] == WATER)

    def _walk(self, buttons: int) -> None:
        speed, wet = self._speed, self._wet()
        forward = bool(buttons & keys.FORWARD) - bool(buttons & keys.BACK)
        left = bool(buttons & keys.LEFT) - bool(buttons & keys.RIGHT)
        self._sprinting = (self._sprinting or bool(buttons & keys.SPRINT)) and forward > 0 and not wet
        sine, cosine = math.sin(math.radians(self.yaw)), math.cos(math.radians(self.yaw))
        if buttons & keys.JUMP and wet:
            speed[1] += 0.04
        elif buttons & keys.JUMP and self._grounded:
            speed[:] = speed[0] - 0.2 * sine * self._sprinting, 0.42, speed[2] + 0.2 * cosine * self._sprinting
        push = (0.1 if self._grounded and not wet else 0.02) * (1.3 if self._sprinting else 1)
        push *= (0.3 if buttons & keys.SNEAK else 1) * (math.sqrt(0.5) if forward and left else 0.98)
        speed[0] += (left * cosine - forward * sine) * push
        speed[2] += (forward * cosine + left * sine) * push
        drag, falling = 0.8 if wet else 0.546 if self._grounded else 0.91, speed[1] < 0
        self._grounded = self._slide(1) and falling
        bumped = self._slide(0) | self._slide(2)
        self._sprinting &= not bumped
        rise = (speed[1] - 0.08) * 0.98 if not wet else 0.3 if bumped else speed[1] * 0.8 - 0.005
        speed[:] = speed[0] * drag, rise, speed[2] * drag

    def _aim(self) -> tuple[Cell, Cell, float] | None:
        """The block under the crosshair, the face that is hit, and how far off it is."""
        eye, way = (self.pos[0], self.pos[1] + EYE, self.pos[2]), _RAYS.look_vector.py_func(self.yaw, self.pitch)
        inverse = _RAYS.reciprocal.py_func(way)
        cell, crossings, gone = _RAYS.cell_of.py_func(eye), _RAYS.first_crossings.py_func(eye, inverse), 0.0
        while gone <= REACH and self._grid is not None:
            if (state := self._at(*cell)) != AIR and not FLUID[state]:
                box = (OUTLINE[state] + cell * 2).tolist()
                distance, axis = _RAYS.ray_box.py_func(eye, inverse, box[:3], box[3:])
                if distance <= REACH:
                    sign = -1 if way[axis] > 0 else 1
                    return cell, (sign * (axis == 0), sign * (axis == 1), sign * (axis == 2)), distance
            cell, crossings, gone = _RAYS.next_cell.py_func(cell, crossings, inverse)
        return None

    def _use_hands(self, action: Action) -> bool:
        """Returns whether the result can be foretold."""
        hud, buttons = self._base, action.buttons
        if slots := [n for n in range(items.HOTBAR) if buttons & keys.HOTBAR_1 << n]:
            hud["held"][0] = slots[-1]
        held = int(hud["held"][0])
        if action.verb == keys.EQUIP and action.item in hud["item_ids"][: items.HOTBAR]:
            held = hud["held"][0] = hud["item_ids"].tolist().index(action.item)
        elif action.verb:
            return False
        item, aim = hud["item_ids"][held], self._aim() if buttons & (keys.ATTACK | keys.USE) else None
        self._pause = max(self._pause - 1, -1)
        if not (aim and buttons & keys.ATTACK and self._pause < 0):
            self._dug = 0.0
        else:
            rate = items.DIG_RATE[item, self._at(*aim[0])] / (1 if self._grounded else 5)
            self._digging, self._dug = aim[0], self._dug * (aim[0] == self._digging) + rate
            if self._dug >= 1 - 1e-9:
                self._put(aim[0], AIR)
                self._dug, self._pause = 0.0, _DIG_PAUSE * (rate < 1)
        if not buttons & keys.USE or items.FOOD[item]:
            return True
        if aim and blocks.CUBE[items.PLACES[item]]:
            x, y, z = (at + step for at, step in zip(*aim[:2], strict=True))
            before = self._at(x, y, z)
            self._put((x, y, z), items.PLACES[item])
            if self._boxes(self.pos):
                self._put((x, y, z), before)
            else:
                hud["counts"][held] -= 1
                hud["item_ids"][held] *= hud["counts"][held] > 0
            return True
        return False

    def _pick_up(self) -> None:
        hud = self._base
        rows = entity_rows(hud)
        dx, dy, dz = (rows[:, 2:5] + (hud["pos"] - self.pos)).T
        taken = (rows[:, 0] == ENTITY["item"]) & (np.maximum(abs(dx), abs(dz)) < 1.4) & (dy > -0.7) & (dy < 2.3)
        for item, count in rows[taken, 7:9].astype(int).tolist():
            slots = hud["item_ids"][: items.SLOTS].tolist()
            if item in slots or 0 in slots:
                slot = slots.index(item if item in slots else 0)
                hud["item_ids"][slot], hud["counts"][slot] = item, hud["counts"][slot] + count
        if taken.any():
            keep_entities(hud, ~taken)

    def after(self, action: Action) -> Percept | None:
        """The next tick, if this action is taken. None if that cannot be foretold."""
        self.yaw, self.pitch = (self.yaw + action.yaw + 180) % 360 - 180, min(max(self.pitch + action.pitch, -90), 90)
        if not self._use_hands(action):
            return None
        self._walk(action.buttons)
        if self._grid is not None:
            self._pick_up()
        obs = seen_from(self._base, self.pos)
        obs["look"][:] = self.yaw, self.pitch
        if self._grid is not None or not self._now.in_water:
            obs["flags"][:2] = self._grounded, self._wet()
        if self._grid is not None and not self._now.aim.entity:
            obs["crosshair"][:] = 0
            if aim := self._aim():
                offset = (at - math.floor(own) for at, own in zip(aim[0], self.pos, strict=True))
                obs["crosshair"][:] = 1, self._at(*aim[0]), *offset, *aim[1], aim[2], self._dug
        self._now = Percept(obs, self._now)
        return self._now
