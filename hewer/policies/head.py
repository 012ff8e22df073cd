"""A controller that only turns the head, which it can do from any observations."""

from hewer.core.action import Action
from hewer.core.codecs import CAMERA_DEGREES
from hewer.core.options import Option
from hewer.core.options.look import Look
from hewer.core.percept import Percept
from hewer.core.roles import Controller


def _nearest_step(degrees: float) -> float:
    return float(CAMERA_DEGREES[abs(CAMERA_DEGREES - degrees).argmin()])


class HeadController(Controller):
    """Does `look` and nothing else. Under `pixels`, use it as in `{kind: mixed, look: head, default: visual}`."""

    name = "head"
    options = (Look.name,)
    may_block = False

    def start(self, option: Option) -> None:
        assert isinstance(option, Look)
        self._option = option

    def act(self, now: Percept) -> Action:
        yaw, pitch = self._option.heading(now)
        return Action(pitch=_nearest_step(pitch - now.pitch), yaw=_nearest_step((yaw - now.yaw + 180) % 360 - 180))
