"""Controllers that give another controller its observations less often."""

import copy
from typing import Annotated

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.adapters import as_controller
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Option, OptionFailed
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.core.settings import between
from hewer.policies.compound import Compound
from hewer.policies.forward_model import ForwardModel

Seconds = Annotated[float, between(0.05, 3600)]
_TICKS_A_SECOND = 20
_STEADY = keys.ATTACK | keys.USE | keys.SNEAK
"""The keys that can be held for long without taking the player anywhere."""


class RateLimited(Compound):
    """Shows its inner controller the world at a fixed interval, whatever options begin and end in between.

    Args:
        controller: The controller to wrap.
        seconds: The time from one look at the world to the next.
    """

    between_looks = ""
    """What it does between looks, in words for a study's report."""

    def __init__(self, controller: Controller | None = None, seconds: Seconds = 1.0) -> None:
        if controller is None:
            raise HewerError(f"the {self.name} controller needs another to wrap, such as controller: scripted")
        self.inner = as_controller(controller)
        super().__init__([self.inner])
        self.ticks = max(round(_TICKS_A_SECOND * seconds), 1)
        interval = f"{self.ticks / _TICKS_A_SECOND:g} s"
        if self.ticks > 1:
            self.rate = f"a look every {interval}, {self.between_looks}"
        self.name = f"{self.inner.name}, {self.name} at {interval}"

    def part_for(self, option: str) -> Controller:
        return self.inner

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self.looked = None

    def _look_is_due(self, now: Percept) -> bool:
        return self.looked is None or now.tick - self.looked >= self.ticks


class SlowedController(RateLimited):
    """Consults its controller at an interval. It stands for a competent decision maker that is slow, not for a model.

    A camera move and a command are made once, and keys stay down until the next look.

    Args:
        controller: The controller to wrap.
        seconds: The time from one look at the world to the next.
        stride: The most seconds for which keys that move the player stay down, so that it does not run on blindly.
    """

    name = "slowed"
    may_block = False
    between_looks = "keys held between"

    def __init__(self, controller: Controller | None = None, seconds: Seconds = 1.0, stride: Seconds = 0.15) -> None:
        super().__init__(controller, seconds)
        self._stride_ticks = round(_TICKS_A_SECOND * stride)

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._held = 0
        self._swim_key = 0
        """JUMP if the player was in water at the latest look. It may then stay down, to keep the player afloat."""
        self._shown: Percept | None = None

    def start(self, option: Option) -> None:
        self._held &= self._swim_key
        self.inner.start(option)

    def act(self, now: Percept) -> Action:
        waited = now.tick - (self.looked or 0)
        if not self._look_is_due(now):
            if waited < self._stride_ticks:
                return Action(self._held)
            return Action(self._held & (_STEADY | self._swim_key))
        shown = copy.copy(now)
        if self._shown:
            # Its patience is counted in its own decisions, and it learns of a wound when it next looks.
            shown.tick = self._shown.tick + waited // self.ticks
            shown.lost = max(self._shown.health - now.health, 0)
        self._shown = shown
        self.looked = now.tick
        self._swim_key = keys.JUMP if now.in_water else 0
        self._held = 0  # in case the controller gives up
        action = self.inner.act(shown)
        self._held = action.buttons
        return action


class OpenLoopController(RateLimited):
    """Plays a batch of actions blind from each observation: its controller sees only what that one predicts.

    A batch ends early, with no key down, at a command whose result cannot be predicted or if the controller gives up.

    Args:
        controller: The controller to wrap.
        seconds: The length of a batch.
    """

    name = "open-loop"
    may_block = False
    between_looks = "a blind batch between"

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._model: ForwardModel | None = None
        self._restart: Option | None = None
        self._last = NOOP

    def start(self, option: Option) -> None:
        self._option = option
        self._restart = None
        self.inner.start(option)

    def act(self, now: Percept) -> Action:
        if self._look_is_due(now):
            self.looked = now.tick
            self._model = ForwardModel(now, self._last) if self.ticks > 1 else None
            if self._restart:
                self.start(self._restart)
            self._last = NOOP  # in case the controller gives up
            self._last = self.inner.act(now)
        elif self._model and (predicted := self._model.after(self._last)):
            try:
                self._last = self.inner.act(predicted)
            except OptionFailed:
                # What it gave up on may not be so. It begins again from the next real observation.
                self._restart = self._option
                self._end_batch()
        else:
            self._end_batch()
        return self._last

    def _end_batch(self) -> None:
        self._model = None
        self._last = NOOP
