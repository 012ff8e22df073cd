"""A scripted teacher with no map: each action follows from one `visible` frame and the cue.

It can therefore say what to do in any state that a student gets into, and a student can see all that it acts on.
"""

import math

from hewer.core import blocks
from hewer.core.action import ATTACK, BACK, FORWARD, JUMP, LEFT, RIGHT, SNEAK, SPRINT, USE, Action
from hewer.core.codecs import CAMERA_DEGREES, camera_bin
from hewer.core.mission import Mission
from hewer.core.percept import Percept, VisibleEntity
from hewer.core.rules import EYE, SIZES, members
from hewer.policies.skills.cues import IDS_OF, MOBS_OF, Cue, ahead_and_right, holds_block, off_centre
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.skills.view import SIDE, View, load_kernels

_DETOURS = (0, 80, 0, -85, 0, 170, 0, 110, 0, -120, 0)
"""Degrees off the way to the goal, in each phase of being stalled."""
_PILLAR = 5
"""The phase in which a stalled traveller builds a pillar to climb out."""
_LEVEL = 15.0
"""The pitch at which it walks."""
_DEGREES = CAMERA_DEGREES.tolist()


def _turn(buttons: int, down: float, right: float) -> Action:
    """Small errors are let be, and large ones a little under-corrected, so that a noisy copy of this settles."""
    pitch, yaw = (0.0 if abs(error) < 1.5 else _DEGREES[camera_bin(0.7 * error)] for error in (down, right))
    return Action(buttons, pitch, yaw)


def _slow(now: Percept) -> bool:
    return math.hypot(now.moved[0], now.moved[2]) < 0.045


def _place_of(now: Percept, entity: VisibleEntity) -> tuple[float, float, float]:
    """How far right, up and ahead of the eyes an entity is."""
    ahead, right = ahead_and_right(now, entity.pos[0] - now.x, entity.pos[2] - now.z)
    return right, entity.pos[1] + 0.65 * SIZES[entity.kind][1] - now.y - EYE, ahead


class ReactiveController(SkillController):
    """The scripted teacher of the visual policies. It has no settings."""

    name = "reactive"
    may_block = False
    observations = ("visible",)

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        load_kernels()

    def perform(self, now: Percept, cue: Cue) -> Action:
        self.now = now
        self.view = View(now)
        ahead, right = ahead_and_right(now, cue.goal[0] - now.x, cue.goal[2] - now.z)
        onward = (math.degrees(math.atan2(right, ahead)) + _DETOURS[cue.phase] + 180) % 360 - 180
        if cue.skill == "travel" and cue.phase == _PILLAR and holds_block(now) and not now.in_water:
            action = self._build_underfoot()
        elif cue.skill == "travel" or _DETOURS[cue.phase]:
            action = self._search(cue, onward) if cue.skill == "collect" else self._walk(onward, _LEVEL)
        elif cue.skill == "place":
            action = self._walk(onward, _LEVEL) if now.in_water else self._build_underfoot()
        elif cue.skill == "attack":
            action = self._fight(cue.target)
        else:
            action = self._seek(cue, onward)
        if now.in_water and not action.buttons & ATTACK:
            return action._replace(buttons=action.buttons | JUMP)
        return action

    def _build_underfoot(self) -> Action:
        pitch = self.now.pitch
        buttons = JUMP | USE | SNEAK if pitch > 80 else 0
        return _turn(buttons, 100 - pitch if pitch < 88 else 0, 0)

    def _walk(self, right: float, pitch: float, digs: bool = False, away: float = 99) -> Action:
        """Turn to a bearing and a pitch, and walk once roughly facing that way. The goal is `away` blocks off."""
        now = self.now
        view = self.view
        buttons = 0
        if abs(right) < 50:
            aim = now.aim
            middle = view.distance[SIDE // 2, SIDE // 2]
            digs = digs and not view.built[SIDE // 2, SIDE // 2]
            if digs and aim.cell and middle < 1.3 and abs(now.pitch) < 40 and (_slow(now) or blocks.LEAVES[aim.state]):
                return Action(ATTACK)
            level = abs(now.pitch - _LEVEL) < 20
            buttons = FORWARD
            if away > 3:
                buttons |= SPRINT
                if level:
                    buttons |= view.sidestep()
            if away > 1.3 and (_slow(now) or (away > 2.5 and view.step_ahead())):
                buttons |= JUMP
            if level and now.on_ground and view.cliff_ahead():
                buttons = BACK
        return _turn(buttons, pitch - now.pitch, right)

    def _go_for(self, point: tuple[float, float, float], near: float, digs: bool) -> Action:
        """Look at a point, given from the eyes, and walk until it is `near`."""
        right, up, ahead = point
        flat = math.hypot(right, ahead)
        if ahead < 0 and abs(self.now.pitch) > 60:
            # Past straight up or down, the camera can go no further.
            return _turn(BACK if flat > 0.3 else 0, math.copysign(90, -up) - self.now.pitch, 0)
        turn = math.degrees(math.atan2(right, max(ahead, 0.3)))
        pitch = math.degrees(math.atan2(-up, flat))
        return self._walk(turn, pitch, digs, flat) if flat > near else _turn(0, pitch - self.now.pitch, turn)

    def _drop(self, wanted: tuple[str, ...] | None) -> VisibleEntity | None:
        """The nearest dropped item that is worth walking to."""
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
        buttons = ATTACK
        if abs(ahead) > 0.15:
            buttons |= FORWARD if ahead > 0 else BACK
        if abs(right) > 0.15:
            buttons |= RIGHT if right > 0 else LEFT
        return _turn(buttons, 90 - now.pitch, 0)

    def _seek(self, cue: Cue, onward: float) -> Action:
        """Dig or use the target if the crosshair is on it, go for it if it is in view, and otherwise search."""
        now = self.now
        view = self.view
        collecting = cue.skill == "collect"
        point = view.best(cue.target)
        spared = cue.target == "log" and view.built[SIDE // 2, SIDE // 2]
        if now.aim.cell and IDS_OF[cue.target][now.aim.state] and not spared:
            flat = view.flat[SIDE // 2, SIDE // 2]
            if not collecting:
                return Action(USE if cue.target == "furnace" else 0)
            if now.pitch > 80:
                return self._dig_down()
            if flat < 1.25 or (flat < 2.4 and _slow(now)):
                middle = slice(SIDE // 2 - 1, SIDE // 2 + 2)
                if point is None or IDS_OF[cue.target][view.ids[middle, middle]].all():
                    return Action(ATTACK)
                return self._go_for(point, math.inf, False)._replace(buttons=ATTACK)
        drop = self._drop(members(cue.target)) if collecting else None
        if drop and (point is None or math.hypot(point[0], point[2]) > 1.3):
            return self._go_for(_place_of(now, drop), 0.5, True)
        if point and cue.target == "log" and (aside := view.way_round(point[2])):
            return self._step_aside(aside, math.degrees(math.atan2(point[0], point[2])))
        if point:
            return self._go_for(point, 0.7, collecting)
        if cue.target in ("crafting_table", "furnace"):
            return self._look_round(45)
        if cue.target == "cobblestone" and not now.in_water:
            return self._dig_down()
        return self._search(cue, onward)

    def _search(self, cue: Cue, onward: float) -> Action:
        aside = self.view.way_round() if cue.target == "log" else 0
        return self._step_aside(aside, onward) if aside else self._walk(onward, _LEVEL, digs=True)

    def _step_aside(self, key: int, onward: float) -> Action:
        """With the building kept in view: turned away from it, a teacher with no memory would turn straight back."""
        return _turn(key | JUMP if _slow(self.now) else key, _LEVEL - self.now.pitch, onward)

    def _fight(self, target: str) -> Action:
        now = self.now
        mob = next((e for e in now.entities if e.kind in MOBS_OF[target] and e.distance < 16), None)
        if (drop := self._drop(None)) and (mob is None or mob.distance > 4):
            return self._go_for(_place_of(now, drop), 0.5, False)
        if mob is None:
            return self._look_round(_LEVEL)
        action = self._go_for(_place_of(now, mob), 1.6, False)
        if now.aim.entity == mob.id and now.charge > 0.85:
            return action._replace(buttons=action.buttons | ATTACK)
        return action
