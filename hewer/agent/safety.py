"""The safety monitor. It stands outside planner and controller, and sees only what the controller sees."""

import math
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from hewer.core import action as keys
from hewer.core.action import Action
from hewer.core.blocks import BASE, FLUID, LAVA, SLIP, SOLID, UNKNOWN
from hewer.core.errors import HewerError, choose, flag, number, unknown, whole
from hewer.core.percept import Percept, VisibleEntity

RESPONSES = ("react", "stop", "fight", "flee", "shelter", "off")
_FASTEST = 2.0
"""Blocks a tick. Nothing in the rules moves a player sideways or upward faster."""
_SAFE_FALL = 3


@dataclass(frozen=True)
class Safety:
    response: str = "react"
    """`react` fights or flees as the odds suggest; `fight`, `flee` and `shelter` always do that."""
    near_radius: float = 7.0
    ranged_radius: float = 24.0
    delay: int = 0
    """Ticks from a sight to the effect of the action taken on it."""
    margin: float = 0.2
    """Blocks to keep in hand before a cliff or lava, beyond the distance it takes to stop."""
    brake: bool = True
    lease_ticks: int = 40
    watchdog_seconds: float = 5.0
    planner_seconds: float = 120.0

    @classmethod
    def parse(cls, settings: Any) -> "Safety":
        if isinstance(settings, Safety):
            return settings
        if not isinstance(settings or {}, dict):
            raise HewerError(f"safety is a mapping of settings, not {settings!r:.60}")
        names = [field.name for field in fields(cls)]
        for key in settings or {}:
            if key not in names:
                raise unknown("safety setting", key, names)
        given = vars(cls(**(settings or {})))
        # YAML reads a bare `off` as false.
        response = "off" if given["response"] is False else given["response"]
        return cls(
            choose("safety response", response, RESPONSES),
            number("near_radius", given["near_radius"], 0, 32),
            number("ranged_radius", given["ranged_radius"], 0, 32),
            whole("delay", given["delay"], 0, 400),
            number("margin", given["margin"], 0, 8),
            flag("brake", given["brake"]),
            whole("lease_ticks", given["lease_ticks"], 2, 100_000),
            number("watchdog_seconds", given["watchdog_seconds"], 0.01, 3600),
            number("planner_seconds", given["planner_seconds"], 0.01, 86_400),
        )


class Alarm(NamedTuple):
    kind: str
    """invalid_movement, menu_open, near_hostile, ranged_attacker or health_loss."""
    text: str
    mob: VisibleEntity | None = None


def stopping_reserve(speed: float, slip: float, delay: int, margin: float) -> float:
    """vL + v²/2a + margin, in blocks, for a speed in blocks a tick.

    Friction takes a fixed share of the speed each tick, so `a` is the steady braking that stops in the same distance.
    """
    drag = 0.91 * slip
    braking = speed * (1 - drag) / (2 * drag)
    return speed * delay + (speed * speed / (2 * braking) if speed else 0.0) + margin


class Monitor:
    def __init__(self, settings: Safety) -> None:
        self.settings = settings

    def alarms(self, now: Percept) -> list[Alarm]:
        """All that is wrong on this tick, the gravest first."""
        found, (dx, dy, dz) = [], now.moved
        if not (abs(dx) <= _FASTEST and abs(dz) <= _FASTEST and -4 <= dy <= _FASTEST):
            found.append(Alarm("invalid_movement", f"moved {math.hypot(dx, dy, dz):.1f} blocks in one tick"))
        if now.menu:
            found.append(Alarm("menu_open", "a menu is open"))
        for mob in now.hostiles:
            if mob.in_sight and mob.distance <= self.settings.near_radius:
                found.append(Alarm("near_hostile", f"a {mob.kind} is {mob.distance:.1f} blocks away", mob))
            elif mob.in_sight and mob.kind == "skeleton" and mob.distance <= self.settings.ranged_radius:
                found.append(Alarm("ranged_attacker", f"a skeleton is in sight, {mob.distance:.1f} blocks away", mob))
        if now.lost:
            found.append(Alarm("health_loss", f"lost {now.lost:g} health"))
        return found

    def must_brake(self, now: Percept, action: Action) -> bool:
        """Whether these keys would take the player inside its stopping reserve before a cliff or lava."""
        buttons = action.buttons
        if (
            not buttons & keys.MOVES
            or not now.on_ground
            or now.in_water
            or (buttons & keys.SNEAK and not buttons & keys.JUMP)
        ):
            return False
        level = math.floor(now.y + 0.55)
        slip = float(SLIP[now.block(now.cell[0], level - 1, now.cell[2])])
        forward = bool(buttons & keys.FORWARD) - bool(buttons & keys.BACK)
        right = bool(buttons & keys.RIGHT) - bool(buttons & keys.LEFT)
        heading = math.radians(now.yaw + action.yaw) + math.atan2(right, forward)
        push = 0.13 * (0.6 / slip) ** 3
        vx = now.moved[0] * 0.91 * slip - push * math.sin(heading)
        vz = now.moved[2] * 0.91 * slip + push * math.cos(heading)
        speed = math.hypot(vx, vz)
        # Keys already on their way may bring the player to full speed before this action takes effect.
        fastest = max(speed, min(push * (self.settings.delay + 1), 0.29))
        reserve = fastest + stopping_reserve(fastest, slip, self.settings.delay, self.settings.margin)
        column, samples = now.cell[::2], math.ceil(reserve / 0.4)
        for n in range(1, samples + 1):
            share = reserve * n / samples / max(speed, 1e-9)
            ahead = (math.floor(now.x + vx * share), math.floor(now.z + vz * share))
            if ahead != column:
                column = ahead
                ground = _ground(now, ahead[0], level, ahead[1])
                if ground is None or ground > level:
                    return ground is None
                level = ground
        return False


def _ground(now: Percept, x: int, level: int, z: int) -> int | None:
    """Where a player who walks into a column comes to rest; None if in lava or after a harmful fall."""
    if SOLID[now.block(x, level + 1, z)]:
        return level + 2
    for y in range(level, level - 8, -1):
        state = now.block(x, y, z)
        if BASE[state] == LAVA:
            return None
        if FLUID[state]:
            return y
        if SOLID[state] or state == UNKNOWN:
            return y + 1 if level - y - 1 <= _SAFE_FALL else None
    return None
