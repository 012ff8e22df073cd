"""A scripted teacher with no map: each action follows from one `visible` frame and the cue.

It can therefore say what to do in any state that a student gets into, and a student can see all that it acts on.
"""

import math
from functools import cache

import numpy as np

from hewer.core import blocks
from hewer.core.action import ATTACK, BACK, FORWARD, JUMP, LEFT, RIGHT, SNEAK, SPRINT, USE, Action
from hewer.core.codecs import CAMERA_DEGREES, camera_bin
from hewer.core.observation import DEPTH_STEPS, FOV
from hewer.core.percept import Percept, Seen
from hewer.core.rules import EYE, SIZES, members
from hewer.policies.skills.cues import IDS_OF, MOBS_OF, Cue, ahead_and_right, holds_block, off_centre
from hewer.policies.skills.sequencer import SkillController

_DETOURS = (0, 80, 0, -85, 0, 170, 0, 110, 0, -120, 0)
"""Degrees off the way to the goal, in each phase of being stalled."""
_PILLAR = 5
_LEVEL = 15.0
_SIDE = 32
_UPRIGHT = blocks.any_of("log", "leaves", "cactus")
_HARMFUL = blocks.any_of("lava", "cactus", "fire")
_DEGREES = CAMERA_DEGREES.tolist()


@cache
def _rays(height: int, width: int) -> tuple[np.ndarray, ...]:
    """For a grid of pixels: each one's index, the right, up and ahead of its ray, and its degrees from the middle."""
    rows, columns = (np.linspace(0, n, _SIDE, endpoint=False).astype(int) for n in (height, width))
    scale = 2 * math.tan(math.radians(FOV / 2)) / height
    right, up = np.meshgrid((columns + 0.5 - width / 2) * scale, (height / 2 - rows - 0.5) * scale)
    ahead = 1 / np.sqrt(1 + right**2 + up**2)
    return rows[:, None] * width + columns, right * ahead, up * ahead, ahead, np.degrees(np.arccos(ahead))


class View:
    """Where each pixel's surface is, from the eyes."""

    def __init__(self, now: Percept) -> None:
        pixels, right, up, ahead, self.off_centre = _rays(*now.obs["ids"].shape[:2])
        self.ids, self.distance = now.obs["ids"].ravel()[pixels], now.obs["depth"].ravel()[pixels] / DEPTH_STEPS
        sine, cosine = math.sin(math.radians(now.pitch)), math.cos(math.radians(now.pitch))
        self.right = right * self.distance
        self.up = (up * cosine - ahead * sine) * self.distance
        self.ahead = (ahead * cosine + up * sine) * self.distance
        self.flat = np.hypot(self.right, self.ahead)

    def best(self, target: str) -> tuple[float, float, float] | None:
        """The point to aim at: near, near the crosshair, and well inside its block."""
        wanted = IDS_OF[target][self.ids]
        if not wanted.any():
            return None
        padded = np.ones((_SIDE + 2, _SIDE + 2))
        padded[1:-1, 1:-1] = wanted
        rows = padded[:-2] + padded[1:-1] + padded[2:]
        inside = (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9
        highest = np.where(self.flat < 1.6, 4.3, 1.0 + 0.3 * self.flat)
        farthest = 6 if target == "cobblestone" else 40
        wanted &= (self.up < highest) & (self.up > -2.7 - 0.4 * self.flat) & (self.distance < farthest)
        cost = np.where(wanted, self.distance * (1 + self.off_centre / 70) + 1.5 * (1 - inside), np.inf)
        at = np.unravel_index(cost.argmin(), cost.shape)
        return (self.right[at], self.up[at], self.ahead[at]) if wanted[at] else None

    def sidestep(self) -> int:
        """The key that gets round what is in the way at head height, if anything is."""
        head = (blocks.SOLID[self.ids] & (self.up > -0.35) & (self.up < 0.35)) | _HARMFUL[self.ids]
        close = head & (self.flat < np.where(_UPRIGHT[self.ids] | _HARMFUL[self.ids], 2.6, 1.15))
        if not (close & (abs(self.right) < 0.42)).any():
            return 0
        crowding = np.where(head, np.maximum(3.5 - self.flat, 0), 0).max(0)
        return LEFT if crowding[_SIDE // 2 :].sum() > crowding[: _SIDE // 2].sum() + 1 else RIGHT

    def step_ahead(self) -> bool:
        low = blocks.SOLID[self.ids] & (self.up > 0.45 - EYE) & (self.up < -0.5)
        return bool((low & (self.flat < 1.7) & (abs(self.right) < 0.3)).any())

    def cliff_ahead(self) -> bool:
        foot = np.s_[-1, _SIDE // 2 - 3 : _SIDE // 2 + 3]
        return bool(((self.up[foot] < -EYE - 6) & ~blocks.FLUID[self.ids[foot]]).all())


def _turn(buttons: int, down: float, right: float) -> Action:
    """Small errors are let be, and large ones a little under-corrected, so that a noisy copy of this settles."""
    pitch, yaw = (0.0 if abs(error) < 1.5 else _DEGREES[camera_bin(0.7 * error)] for error in (down, right))
    return Action(buttons, pitch, yaw)


def _slow(now: Percept) -> bool:
    return math.hypot(now.moved[0], now.moved[2]) < 0.045


def _place_of(now: Percept, entity: Seen) -> tuple[float, float, float]:
    ahead, right = ahead_and_right(now, entity.pos[0] - now.x, entity.pos[2] - now.z)
    return right, entity.pos[1] + 0.65 * SIZES[entity.kind][1] - now.y - EYE, ahead


class ReactiveController(SkillController):
    name = "reactive"
    observations = ("visible",)

    def perform(self, now: Percept, cue: Cue) -> Action:
        self.now, self.view = now, View(now)
        ahead, right = ahead_and_right(now, cue.goal[0] - now.x, cue.goal[2] - now.z)
        onward = (math.degrees(math.atan2(right, ahead)) + _DETOURS[cue.phase] + 180) % 360 - 180
        if cue.skill == "travel" and cue.phase == _PILLAR and holds_block(now) and not now.in_water:
            action = self._build_underfoot()
        elif cue.skill == "travel" or _DETOURS[cue.phase]:
            action = self._walk(onward, _LEVEL, digs=cue.skill == "collect")
        elif cue.skill == "place":
            action = self._walk(onward, _LEVEL) if now.in_water else self._build_underfoot()
        elif cue.skill == "attack":
            action = self._fight(cue.target)
        else:
            action = self._seek(cue, onward)
        return (
            action._replace(buttons=action.buttons | JUMP) if now.in_water and not action.buttons & ATTACK else action
        )

    def _build_underfoot(self) -> Action:
        return _turn(
            (JUMP | USE | SNEAK) * (self.now.pitch > 80), 100 - self.now.pitch if self.now.pitch < 88 else 0, 0
        )

    def _walk(self, right: float, pitch: float, digs: bool = False, away: float = 99) -> Action:
        now, view, buttons = self.now, self.view, 0
        if abs(right) < 50:
            aim, middle = now.aim, view.distance[_SIDE // 2, _SIDE // 2]
            if digs and aim.cell and middle < 1.3 and abs(now.pitch) < 40 and (_slow(now) or blocks.LEAVES[aim.state]):
                return Action(ATTACK)
            level = abs(now.pitch - _LEVEL) < 20
            buttons = FORWARD | SPRINT * (away > 3) | (view.sidestep() if away > 3 and level else 0)
            if away > 1.3 and (_slow(now) or (away > 2.5 and view.step_ahead())):
                buttons |= JUMP
            if level and now.on_ground and view.cliff_ahead():
                buttons = BACK
        return _turn(buttons, pitch - now.pitch, right)

    def _go_for(self, point: tuple[float, float, float], near: float, digs: bool) -> Action:
        right, up, ahead = point
        flat = math.hypot(right, ahead)
        if ahead < 0 and abs(self.now.pitch) > 60:
            # Past straight up or down, the camera can go no further.
            return _turn(BACK * (flat > 0.3), math.copysign(90, -up) - self.now.pitch, 0)
        turn, pitch = math.degrees(math.atan2(right, max(ahead, 0.3))), math.degrees(math.atan2(-up, flat))
        return self._walk(turn, pitch, digs, flat) if flat > near else _turn(0, pitch - self.now.pitch, turn)

    def _drop(self, wanted: tuple[str, ...] | None) -> Seen | None:
        now = self.now
        drops = (e for e in now.entities if e.kind == "item" and (wanted is None or e.item in wanted))
        return next((e for e in drops if 1.2 < e.distance < 6 and -2.5 < e.pos[1] - now.y < 1.2), None)

    def _look_round(self, pitch: float) -> Action:
        return _turn(0, pitch - self.now.pitch, 90)

    def _dig_down(self) -> Action:
        now = self.now
        if now.pitch < 80:
            return _turn(0, 100 - now.pitch, 0)
        ahead, right = off_centre(now)
        buttons = FORWARD * (ahead > 0.15) | BACK * (ahead < -0.15) | RIGHT * (right > 0.15) | LEFT * (right < -0.15)
        return _turn(buttons | ATTACK, 90 - now.pitch, 0)

    def _seek(self, cue: Cue, onward: float) -> Action:
        now, view, collecting = self.now, self.view, cue.skill == "collect"
        point = view.best(cue.target)
        if now.aim.cell and IDS_OF[cue.target][now.aim.state]:
            flat = view.flat[_SIDE // 2, _SIDE // 2]
            if not collecting:
                return Action(USE * (cue.target == "furnace"))
            if now.pitch > 80:
                return self._dig_down()
            if flat < 1.25 or (flat < 2.4 and _slow(now)):
                middle = slice(_SIDE // 2 - 1, _SIDE // 2 + 2)
                if point is None or IDS_OF[cue.target][view.ids[middle, middle]].all():
                    return Action(ATTACK)
                return self._go_for(point, math.inf, False)._replace(buttons=ATTACK)
        drop = self._drop(members(cue.target)) if collecting else None
        if drop and (point is None or math.hypot(point[0], point[2]) > 1.3):
            return self._go_for(_place_of(now, drop), 0.5, True)
        if point:
            return self._go_for(point, 0.7, collecting)
        if cue.target in ("crafting_table", "furnace"):
            return self._look_round(45)
        if cue.target == "cobblestone" and not now.in_water:
            return self._dig_down()
        return self._walk(onward, _LEVEL, digs=True)

    def _fight(self, target: str) -> Action:
        now = self.now
        mob = next((e for e in now.entities if e.kind in MOBS_OF[target] and e.distance < 16), None)
        if (drop := self._drop(None)) and (mob is None or mob.distance > 4):
            return self._go_for(_place_of(now, drop), 0.5, False)
        if mob is None:
            return self._look_round(_LEVEL)
        action = self._go_for(_place_of(now, mob), 1.6, False)
        return action._replace(buttons=action.buttons | ATTACK * (now.aim.entity == mob.id and now.charge > 0.85))
