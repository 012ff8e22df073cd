"""What a planner tells a model: an account of the observation and of what has happened, and nothing of the answer."""

import math
from collections import Counter, deque

import numpy as np

from hewer.core import blocks
from hewer.core.geometry import Vec
from hewer.core.mission import Mission
from hewer.core.names import spoken
from hewer.core.options import Outcome
from hewer.core.options.inventory import STATION_NAMES
from hewer.core.percept import Percept
from hewer.core.rules import is_night
from hewer.core.sources import NATURAL, PICKAXES
from hewer.planners.llm.phrases import choice_of, phrase_of

STATIONS = {name: blocks.any_of(name) for name in STATION_NAMES}
_NOTABLE = {name: blocks.any_of(name) for name in (*NATURAL, "water", "lava", *STATIONS)}
_STAGES = ("bare hands", "wood", "stone", "iron", "diamond")
_RECENT = 6
_AT_HAND = 8
"""Blocks within which a station that was put down counts as near."""
_PATIENCE = 2
"""Vain tries after which a choice is withdrawn."""
_RUT = 3
"""Successes in a row after which a `collect` is withdrawn."""


def tech_stage(now: Percept) -> str:
    """Named for the best pickaxe held, since that decides what can be mined."""
    return _STAGES[max((tier for tier, pickaxe in enumerate(PICKAXES, 1) if now.count(pickaxe)), default=0)]


class StateText:
    """One episode's memory, and the text that a model is told. Call `update` before each decision."""

    def __init__(self, mission: Mission) -> None:
        self.mission = mission
        self.recent: deque[Outcome] = deque(maxlen=_RECENT)
        self.stored: Counter[str] = Counter()
        """What has been put in chests."""
        self._left: dict[str, Vec] = {}
        """Where each station was put down."""
        self._held: dict[str, int] = {}
        self._vain: Counter[str] = Counter()
        """How often each choice has come to nothing since anything last worked."""
        self._why: dict[str, str] = {}

    def update(self, now: Percept, last: Outcome | None) -> None:
        """Take in the latest observation, and how the last option ended."""
        for station in STATIONS:
            if now.count(station) < self._held.get(station, 0):
                self._left[station] = now.pos
            elif now.count(station) > self._held.get(station, 0) or (last and f"no {station} near" in last.reason):
                self._left.pop(station, None)
        if last and not (self.recent and last is self.recent[-1]):
            self._note(last, changed=now.inventory != self._held)
        self._held = now.inventory

    def _note(self, last: Outcome, changed: bool) -> None:
        self.recent.append(last)
        option = last.option
        if last.status == "succeeded" and option.name in ("deposit", "withdraw"):
            request = option.to_dict()
            self.stored[request["item"]] += request["n"] if option.name == "deposit" else -request["n"]
        # An option that succeeds on the spot has changed nothing either.
        vain = last.status in ("failed", "timed_out") or (last.status == "succeeded" and not last.ticks)
        if last.status == "succeeded" and last.ticks:
            self._vain.clear()
        elif vain and not (changed and last.status == "timed_out"):
            key = choice_of(option)
            self._vain[key] += 1
            self._why[key] = last.reason or "there was nothing to do"

    @property
    def withdrawn(self) -> dict[str, str]:
        """Choices that have come to nothing twice since anything last worked, or are a rut, each with its reason."""
        vain = {key: f"has come to nothing twice ({self._why[key]})" for key, n in self._vain.items() if n >= _PATIENCE}
        # One `collect` can ask for any number, so there is never a need for a string of them.
        latest = [o.option for o in list(self.recent)[-_RUT:] if o.option.name == "collect" and o.status == "succeeded"]
        if len(latest) == _RUT and len(same := {phrase_of(option, numbers=False) for option in latest}) == 1:
            return {same.pop(): f"has been done {_RUT} times running"}
        return vain

    def stations(self, now: Percept, within: int = _AT_HAND) -> list[str]:
        """Those that the observation shows, or that were put down near here."""
        return [
            name
            for name, states in STATIONS.items()
            if (name in self._left and math.dist(self._left[name], now.pos) < within)
            or now.shows(states, 4 if within == _AT_HAND else within)
        ]

    def brief(self, now: Percept, hint: str | None = None) -> str:
        """The goal and the state, for a menu. The `menu` adapter is tuned on this."""
        setbacks = [outcome for outcome in list(self.recent)[-2:] if outcome.status != "succeeded"]
        last = "; ".join(map(_told, setbacks))
        if self.recent and self.recent[-1].status == "succeeded":
            last = f"{spoken(self.recent[-1].option.name)} succeeded"
        lines = {**self.brief_lines(now), "Last": last, "Hint": hint}
        return "\n".join([f"Goal: {self.mission.text}", *(f"{name}: {text}" for name, text in lines.items() if text)])

    def brief_lines(self, now: Percept) -> dict[str, str]:
        """The state in as few tokens as will do, by heading, with all that is as usual left out."""
        mission = self.mission
        away = math.dist(now.pos, self.mission.home)
        near = [*self.stations(now), *dict.fromkeys(mob.kind for mob in now.hostiles if mob.distance < 12)]
        state = ["at home" if away <= mission.within else "away"]
        if mission.mobs:
            state.append("night" if is_night(now.time) else "monsters by night")
        state += [f"{name} {value:.0f}" for name, value in (("health", now.health), ("food", now.food)) if value < 18]
        lines = {
            "Stage": tech_stage(now),
            "Has": spoken(", ".join(f"{n} {item}" for item, n in sorted(now.inventory.items()))) or "nothing",
            "Near": spoken(", ".join(near)),
            "Now": ", ".join(state),
        }
        return {name: text for name, text in lines.items() if text}

    def full(self, now: Percept, hint: str | None = None) -> str:
        """The state at length, for a model on a server."""
        mission = self.mission
        left = f"; {mission.max_ticks - now.tick} ticks left" if mission.max_ticks else ""
        entities = Counter(entity.item if entity.kind == "item" else entity.kind for entity in now.entities)
        lines = {
            "Goal": mission.text,
            "Stage": tech_stage(now),
            "Inventory": ", ".join(f"{n} {item}" for item, n in sorted(now.inventory.items())) or "empty",
            "Vitals": f"health {now.health:.0f}/20, food {now.food:.0f}/20",
            "Position": f"{_cell(now.pos)} in {now.biome}, {math.dist(now.pos, mission.home):.0f} blocks from home",
            "Home": _cell(mission.home),
            "Time": f"{'night' if is_night(now.time) else 'day'}, {now.time} of 24000{left}",
            "Monsters": "spawn in the dark" if mission.mobs else "do not spawn",
            "At hand": ", ".join(self.stations(now)),
            "Blocks seen": ", ".join(_blocks_seen(now)),
            "Entities seen": ", ".join(f"{n} {kind}" for kind, n in entities.most_common(8)),
            "In chests": ", ".join(f"{n} {item}" for item, n in (+self.stored).items()),
            "Recent outcomes": "".join(f"\n- {_told(outcome, str(outcome.option))}" for outcome in self.recent),
            "Hint": hint,
        }
        return "\n".join(f"{name}: {text}".replace(" \n", "\n") for name, text in lines.items() if text)


def _cell(pos: Vec) -> str:
    return " ".join(f"{axis}={math.floor(value)}" for axis, value in zip("xyz", pos, strict=True))


def _told(outcome: Outcome, option: str = "") -> str:
    reason = f": {outcome.reason}" if outcome.reason else ""
    return f"{option or phrase_of(outcome.option)} {spoken(outcome.status)}{reason}"


def _blocks_seen(now: Percept) -> list[str]:
    if "blocks" not in now.obs:
        return []
    states = np.unique(now.obs["blocks"])
    return [name for name, wanted in _NOTABLE.items() if wanted[states].any()]
