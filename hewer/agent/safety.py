"""The safety monitor. It stands outside planner and controller, and sees only what the controller sees."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from hewer.core import action as keys
from hewer.core.action import Action
from hewer.core.blocks import BASE, FLUID, LAVA, SLIP, SOLID, UNKNOWN
from hewer.core.errors import HewerError
from hewer.core.percept import Percept, VisibleEntity
from hewer.core.settings import between, check_settings, one_of, settings_of

RESPONSES = ("react", "stop", "fight", "flee", "shelter", "off")
LONGEST_CALL = 86_400
"""The most seconds that a watchdog can be told to wait."""
_FASTEST = 2.0
"""Blocks a tick. Nothing in the rules moves a player sideways or upward faster."""
_SAFE_FALL = 3
"""The blocks that a player can fall unhurt."""


def _false_is_off(response: Any) -> Any:
    """YAML reads a bare `off` as false."""
    return "off" if response is False else response


@dataclass(frozen=True)
class Safety:
    """The settings of the safety layer.

    Args:
        response: What to do about an alarm. `react` fights if the player is armed and fit, and otherwise flees or runs
            on. `fight`, `flee` and `shelter` always do that. `stop` ends the episode. `off` switches off the monitor,
            the brake and the help in water.
        near_radius: A monster in sight within this many blocks raises an alarm.
        ranged_radius: A skeleton in sight within this many blocks raises an alarm.
        delay: The ticks from an observation to the effect of the action taken on it.
        margin: The blocks to keep in hand before a cliff or lava, beyond the distance that it takes to stop.
        brake: Whether to crouch in place of walking too near a cliff or lava.
        lease_ticks: How long an option runs on after the planner last answered a check-in.
        watchdog_seconds: The longest that one call to the controller may take.
        planner_seconds: The longest that one call to the planner may take.
    """

    response: Annotated[str, one_of("safety response", RESPONSES), BeforeValidator(_false_is_off)] = "react"
    near_radius: Annotated[float, between(0, 32)] = 7.0
    ranged_radius: Annotated[float, between(0, 32)] = 24.0
    delay: Annotated[int, between(0, 400)] = 0
    margin: Annotated[float, between(0, 8)] = 0.2
    brake: bool = True
    lease_ticks: Annotated[int, between(2, 100_000)] = 40
    watchdog_seconds: Annotated[float, between(0.01, LONGEST_CALL)] = 5.0
    planner_seconds: Annotated[float, between(0.01, LONGEST_CALL)] = 120.0

    @property
    def enabled(self) -> bool:
        """Whether the monitor, the brake and the help in water are at work. The watchdog and the lease always are."""
        return self.response != "off"

    @classmethod
    def parse(cls, settings: Any) -> "Safety":
        """Checked settings, from a mapping, a `Safety`, or None for the defaults.

        Raises:
            HewerError: If one is unknown, or its value will not do.
        """
        given = asdict(settings) if isinstance(settings, Safety) else settings or {}
        if not isinstance(given, Mapping):
            raise HewerError(f"safety is a mapping of settings, not {settings!r:.60}")
        return cls(**check_settings(settings_of(Safety), given, "safety"))


class Alarm(NamedTuple):
    """One thing that is wrong on a tick."""

    kind: str
    """One of invalid_movement, menu_open, near_hostile, ranged_attacker and health_loss."""
    text: str
    mob: VisibleEntity | None = None
    """The monster that it is about, if any."""


def stopping_reserve(speed: float, slip: float, delay: int, margin: float) -> float:
    """vL + v²/2a + margin, in blocks, for a speed in blocks a tick.

    Friction takes a fixed share of the speed each tick, so `a` is the steady braking that stops in the same distance.
    """
    drag = 0.91 * slip
    braking = speed * (1 - drag) / (2 * drag)
    return speed * delay + (speed * speed / (2 * braking) if speed else 0.0) + margin


class Monitor:
    """Looks at each observation for danger. It remembers nothing from one tick to the next."""

    def __init__(self, settings: Safety) -> None:
        self.settings = settings

    def alarms(self, now: Percept) -> list[Alarm]:
        """All that is wrong on this tick, the gravest first."""
        found = []
        dx, dy, dz = now.moved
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
        walking = buttons & keys.MOVES and now.on_ground and not now.in_water
        crouching = buttons & keys.SNEAK and not buttons & keys.JUMP
        if not walking or crouching:
            return False
        level = math.floor(now.y + 0.55)
        slip = float(SLIP[now.block(now.cell[0], level - 1, now.cell[2])])
        forward = bool(buttons & keys.FORWARD) - bool(buttons & keys.BACK)
        right = bool(buttons & keys.RIGHT) - bool(buttons & keys.LEFT)
        heading = math.radians(now.yaw + action.yaw) + math.atan2(right, forward)
        # The velocity that these keys will give, by the game's rules for a sprinting player.
        push = 0.13 * (0.6 / slip) ** 3
        vx = now.moved[0] * 0.91 * slip - push * math.sin(heading)
        vz = now.moved[2] * 0.91 * slip + push * math.cos(heading)
        speed = math.hypot(vx, vz)
        # Keys already on their way may bring the player to full speed before this action takes effect.
        fastest = max(speed, min(push * (self.settings.delay + 1), 0.29))
        reserve = fastest + stopping_reserve(fastest, slip, self.settings.delay, self.settings.margin)
        column = (now.cell[0], now.cell[2])
        samples = math.ceil(reserve / 0.4)
        for n in range(1, samples + 1):
            share = reserve * n / samples / max(speed, 1e-9)
            ahead = (math.floor(now.x + vx * share), math.floor(now.z + vz * share))
            if ahead != column:
                column = ahead
                ground = _ground(now, ahead[0], level, ahead[1])
                if ground is None:
                    return True
                if ground > level:
                    return False  # a wall stops the player first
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
