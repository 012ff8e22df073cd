"""The state as numbers, and which options can start: what a planner that is a network chooses from."""

import math
from collections.abc import Callable, Sequence

import gymnasium as gym
import numpy as np

from hewer.core.mission import Mission
from hewer.core.options import Option, Outcome
from hewer.core.percept import Percept
from hewer.core.rules import DAY, GROUPS, ITEMS, is_night
from hewer.planners.candidates import offers
from hewer.planners.llm.state_text import STATIONS, StateText

GOODS = (*ITEMS[1:], *GROUPS)
"""What the entries of `inventory` and `wanted` stand for."""
STATUS = ("health", "food", "time", "night", "from_home", "from_target", *STATIONS, "hostiles", "last_failed")
_SCALE = math.log1p(36 * 64)


def view_space() -> gym.spaces.Dict:
    """The space of what `OptionView.observe` gives."""
    sizes = {"inventory": len(GOODS), "wanted": len(GOODS), "status": len(STATUS)}
    return gym.spaces.Dict({key: gym.spaces.Box(0, 1, (n,)) for key, n in sizes.items()})


class OptionView:
    """One episode, as it is shown between options.

    Args:
        mission: The episode's mission.
        options: The options that are chosen among.
        cannot: Why the controller cannot do an option, if it cannot.
    """

    def __init__(self, mission: Mission, options: Sequence[Option], cannot: Callable[[Option], str | None]) -> None:
        self._briefing = StateText(mission)
        self._options = options
        self._names = {option.name for option in options}
        self._cannot = cannot

    def observe(self, now: Percept, last: Outcome | None) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Take in how the latest option ended. Returns the observation, and the mask of the options that can start."""
        self._briefing.update(now, last)
        held = np.array([now.count(name) for name in GOODS])
        wanted = np.array([self._briefing.mission.items.get(name, 0) for name in GOODS]) - held
        parts = {
            "inventory": np.log1p(held) / _SCALE,
            "wanted": np.log1p(wanted.clip(0)) / _SCALE,
            "status": self._status(now, last),
        }
        return {key: np.clip(part, 0, 1).astype(np.float32) for key, part in parts.items()}, self._possible(now)

    def _possible(self, now: Percept) -> np.ndarray:
        menu = offers(now, self._briefing, self._names, self._cannot)
        phrases = {offer.least().phrase(numbers=False) for offer in menu}
        mask = [
            option.is_offered(phrases, now) and option.failed_precondition(now, self._briefing.mission) is None
            for option in self._options
        ]
        # A policy cannot sample from nothing, so where no option can start, all are open, and fail.
        return np.array(mask) if any(mask) else np.ones(len(mask), bool)

    def _status(self, now: Percept, last: Outcome | None) -> np.ndarray:
        mission = self._briefing.mission
        near = self._briefing.stations(now)
        status: dict[str, float] = {
            "health": now.health / 20,
            "food": now.food / 20,
            "time": now.time % DAY / DAY,
            "night": is_night(now.time),
            "from_home": math.log1p(math.dist(now.pos, mission.home)) / _SCALE,
            "from_target": math.log1p(math.dist(now.pos, mission.target or now.pos)) / _SCALE,
            "hostiles": len(now.hostiles) / 4,
            "last_failed": last is not None and last.status != "succeeded",
        }
        status |= {station: station in near for station in STATIONS}
        return np.array([status[name] for name in STATUS], float)
