"""Turning an alarm into the option that answers it."""

from collections import Counter

from hewer.agent.safety import Alarm
from hewer.core.options import Attack, Explore, Flee, GoTo, Option, Outcome, ReturnHome, Shelter, TravellingOption, Wait
from hewer.core.percept import Percept
from hewer.core.rules import HOSTILES, is_night

_BOW_RANGE = 16
"""A skeleton shoots from 16 blocks. Further off it is only given a wide berth."""
_TRUCE = 160
"""Ticks for which to leave alone a mob that an answer could not deal with."""


def _outmatched(now: Percept) -> bool:
    """Whether the player is unarmed, badly hurt or outnumbered."""
    armed = any(item.endswith(("sword", "axe")) for item in now.inventory)
    return not armed or now.health <= 6 or sum(mob.in_sight and mob.distance < 10 for mob in now.hostiles) > 2


def _is_planned_for(running: Option | None, alarm: Alarm, now: Percept) -> bool:
    """Whether the planner's option already answers an alarm, so that breaking in would only spoil it."""
    mob = alarm.mob
    about_to_burst = mob is not None and mob.kind == "creeper" and mob.charging
    if isinstance(running, Wait):
        return not (now.lost or about_to_burst)
    if not isinstance(running, Attack):
        return isinstance(running, Flee)
    if mob is None or mob.id == running.id:
        return True
    if running.id:  # any other fight would hit a mob that the planner has not named
        return not about_to_burst
    return mob.kind in running.kinds or (running.kinds[0] in HOSTILES and not about_to_burst)


class Reflexes:
    """Chooses the safety layer's own options, through one episode.

    Args:
        response: The `response` of the safety settings.
        can_fight: False on a backend that has no `attack`, where every fight gives way to flight.
    """

    def __init__(self, response: str, can_fight: bool = True) -> None:
        self.response = response if can_fight or response in ("shelter", "stop") else "flee"
        self._fled: Counter[int] = Counter()
        """How often it has run from each mob, by id."""
        self._truce: dict[int, int] = {}
        """Until when to leave alone each mob that the last answer could not deal with; 0 stands for an unseen one."""
        self._about = 0
        """The id of the mob that the latest answer was about."""

    def may_defer(self, alarms: list[Alarm]) -> bool:
        """Whether there are alarms, all of them of the kind that an option of the planner's could answer."""
        return bool(alarms) and self.response != "stop" and alarms[0].kind not in ("invalid_movement", "menu_open")

    def answer(
        self, alarms: list[Alarm], now: Percept, running: Option | None, suspended: Option | None = None
    ) -> tuple[Option, Alarm] | None:
        """The option for the gravest alarm that calls for one, with that alarm; or None to carry on.

        Between two answers no option is running, and the planner's is `suspended`.
        """
        for alarm in alarms:
            if option := self._answer(alarm, now, running, running or suspended):
                self._about = alarm.mob.id if alarm.mob else 0
                return option, alarm
        return None

    def _answer(self, alarm: Alarm, now: Percept, running: Option | None, planned: Option | None) -> Option | None:
        mob = alarm.mob
        if _is_planned_for(planned, alarm, now):
            return None
        pressing = now.lost > 0 or (mob is not None and mob.distance < 3.5)
        if now.tick < self._truce.get(mob.id if mob else 0, 0) and not (mob and pressing):
            return None
        outmatched = self.response == "react" and _outmatched(now)
        # A runner outpaces every monster, and is a poor mark for an arrow.
        can_run_on = outmatched and isinstance(running, (GoTo, ReturnHome, Explore)) and now.food > 6
        if mob is None:
            # With nothing in sight, a loss that fire, water or hunger does not explain may be a blow from behind.
            blow = alarm.kind == "health_loss" and now.masked and not now.burning and now.air > 0 and now.food > 0
            if not blow or can_run_on:
                return None
        elif mob.distance > _BOW_RANGE and not (mob.charging or now.lost):
            return None
        spare = planned.spare if isinstance(planned, TravellingOption) else None
        flight = Flee(20 if mob and mob.kind == "skeleton" else 12, spare=spare)
        if self.response == "shelter":
            return Shelter(None if is_night(now.time) else 400)
        if self.response == "flee" or (isinstance(planned, Attack) and planned.id):
            return flight
        if outmatched and mob and mob.kind != "spider" and self._fled[mob.id] < (1 if can_run_on else 2):
            self._fled[mob.id] += 1
            return flight
        return None if can_run_on else Attack(spare=spare)

    def ended(self, outcome: Outcome, now: Percept) -> None:
        """Learn how an answer ended, so as not to give one that has just failed again at once."""
        if outcome.status != "succeeded" and outcome.option.name != "flee":
            self._truce = {key: tick for key, tick in self._truce.items() if tick > now.tick}
            self._truce[self._about] = now.tick + (_TRUCE if self._about else 10)
