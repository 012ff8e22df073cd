"""`go_to`, `return_home`, `explore`, `flee` and `look`."""

from hewer.core.geometry import Vec
from hewer.core.options import Explore, Flee, GoTo, OptionFailed, ReturnHome
from hewer.core.options.look import Look
from hewer.core.percept import flat_distance
from hewer.policies.skills.steps.leaving import set_out
from hewer.policies.skills.steps.script import Script, Steps

_FAR = 1000.0
_A_HAIR = 0.01
_TRIES = 3
_SAME_GROUND = 16
"""The height of the ground at one place says nothing of it more blocks away than this."""
_STUCK = "unreachable: the policy found no way"


def _journey(script: Script, point: Vec, within: float, level: bool) -> Steps[None]:
    """A policy that has given up begins with a clear memory of where it has been, and may then find another way."""
    if level and script.surface and flat_distance(point, script.surface) > _SAME_GROUND:
        script.surface = None
    yield from set_out(script, point if level else (point[0], script.now.y, point[2]))
    for _ in range(_TRIES):
        yield from script.pursue(script.goal("go", pointer=point, within=within, level=level))
    raise OptionFailed(_STUCK)


def go_to(script: Script, option: GoTo) -> Steps[None]:
    yield from _journey(script, (option.x, option.y or 0, option.z), option.within, option.y is not None)


def return_home(script: Script, _: ReturnHome) -> Steps[None]:
    yield from _journey(script, script.mission.home, script.mission.within, True)


def explore(script: Script, option: Explore) -> Steps[None]:
    start = script.now.pos
    yield from set_out(script)
    if option.heading is not None:
        yield from script.pursue(script.goal("go", pointer=script.ahead(option.heading, 0, _FAR), level=False))
    for _ in range(_TRIES):
        yield from script.pursue(script.goal("leave", pointer=start, level=False))
    raise OptionFailed(_STUCK)


def flee(script: Script, _: Flee) -> Steps[None]:
    """The point to leave is a hair ahead, so a policy that goes by the pointer alone runs from what it faces."""
    yield from set_out(script)
    x, _y, z = script.ahead(script.now.yaw, 0, _A_HAIR)
    yield from script.pursue(script.goal("leave", pointer=(x, script.now.y, z), level=False))
    raise OptionFailed(_STUCK)


def look(script: Script, option: Look) -> Steps[None]:
    goal = None
    heading = None
    while True:
        if goal is None or option.heading(script.now) != heading:
            heading = yaw, pitch = option.heading(script.now)
            # Nearer to straight up or down, a point would say nothing of the yaw.
            goal = script.goal("look", pointer=script.ahead(yaw, min(max(pitch, -89.5), 89.5), 30))
        yield goal
