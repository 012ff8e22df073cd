"""Controllers that give another controller its observations less often."""

import copy

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.errors import HewerError, number
from hewer.core.mission import Mission
from hewer.core.options import Option, OptionFailed
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.policies.compound import Compound
from hewer.policies.forward_model import ForwardModel

_STEADY = keys.ATTACK | keys.USE | keys.SNEAK
_SWIMMING = keys.JUMP


class Paced(Compound):
    """The inner controller is shown the world once in `seconds`, whatever options begin and end between."""

    takes_controllers = ("controller",)
    between = ""

    def __init__(self, controller: Controller | None = None, seconds: float = 1.0) -> None:
        if controller is None:
            raise HewerError(f"the {self.name} controller needs another to wrap, such as controller: scripted")
        super().__init__([controller])
        self.inner, self.ticks = controller, max(round(20 * number("seconds", seconds, 0.05, 3600)), 1)
        if self.ticks > 1:
            self.rate = f"a look every {self.ticks / 20:g} s, {self.between}"
        self.name = f"{getattr(controller, 'name', type(controller).__name__)}, {self.name} at {self.ticks / 20:g} s"

    def part_for(self, option: str) -> Controller:
        return self.inner

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self.looked = None

    def _due(self, now: Percept) -> bool:
        return self.looked is None or now.tick - self.looked >= self.ticks


class SlowedController(Paced):
    """Consults its controller once in `seconds`. It stands for a competent decision maker that is slow, not a model.

    A camera move and a command are made once. Keys stay down until the next look, but those that move the player for
    `stride` seconds at most, so that it does not run on blindly.
    """

    name = "slowed"
    between = "keys held between"

    def __init__(self, controller: Controller | None = None, seconds: float = 1.0, stride: float = 0.15) -> None:
        super().__init__(controller, seconds)
        self._stride = round(20 * number("stride", stride, 0.05, 3600))

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._keys, self._afloat = 0, False
        self._shown: Percept | None = None

    def start(self, option: Option) -> None:
        self._keys &= _SWIMMING * self._afloat
        self.inner.start(option)

    def act(self, now: Percept) -> Action:
        waited = now.tick - (self.looked or 0)
        if not self._due(now):
            return Action(self._keys if waited < self._stride else self._keys & (_STEADY | _SWIMMING * self._afloat))
        shown = copy.copy(now)
        if self._shown:
            # Its patience is counted in its own decisions, and it learns of a wound when it next looks.
            shown.tick, shown.lost = self._shown.tick + waited // self.ticks, max(self._shown.health - now.health, 0)
        self._shown, self.looked, self._keys, self._afloat = shown, now.tick, 0, bool(now.in_water)
        action = self.inner.act(shown)
        self._keys = action.buttons
        return action


class OpenLoopController(Paced):
    """Plays `seconds` of actions from each observation, blind: its controller sees only what that one foretells.

    A batch ends early, with no key down, at a command whose result cannot be foretold or if the controller gives up.
    """

    name = "open-loop"
    between = "a blind batch between"

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._guess: ForwardModel | None = None
        self._restart: Option | None = None
        self._last = NOOP

    def start(self, option: Option) -> None:
        self._option, self._restart = option, None
        self.inner.start(option)

    def act(self, now: Percept) -> Action:
        if self._due(now):
            self.looked, self._guess = now.tick, ForwardModel(now, self._last) if self.ticks > 1 else None
            if self._restart:
                self.start(self._restart)
            self._last = NOOP
            self._last = self.inner.act(now)
        elif self._guess and (foretold := self._guess.after(self._last)):
            try:
                self._last = self.inner.act(foretold)
            except OptionFailed:
                # What it gave up on may not be so. It begins again from the next real observation.
                self._guess, self._restart, self._last = None, self._option, NOOP
        else:
            self._guess, self._last = None, NOOP
        return self._last
