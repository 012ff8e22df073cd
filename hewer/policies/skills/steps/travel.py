"""`go_to`, `return_home`, `explore`, `flee` and `look`."""

from hewer.core.geometry import Vec
from hewer.core.options import Explore, Flee, GoTo, OptionFailed, ReturnHome
from hewer.core.options.look import Look
from hewer.policies.skills.steps.script import Script, Steps

_FAR = 1000.0
_TRIES = 3
_STUCK = "unreachable: the policy found no way"


def _journey(script: Script, point: Vec, within: float, level: bool) -> Steps[None]:
    """A policy that has given up begins with a clear memory of where it has been, and may then find another way."""
    for _ in range(_TRIES):
        yield from script.pursue(script.goal("go", pointer=point, within=within, level=level))
    raise OptionFailed(_STUCK)


def go_to(script: Script, option: GoTo) -> Steps[None]:
    yield from _journey(script, (option.x, option.y or 0, option.z), option.within, option.y is not None)


def return_home(script: Script, _: ReturnHome) -> Steps[None]:
    yield from _journey(script, script.mission.home, script.mission.within, True)


def explore(script: Script, option: Explore) -> Steps[None]:
    start = script.now.pos
    if option.heading is not None:
        yield from script.pursue(script.goal("go", pointer=script.ahead(option.heading, 0, _FAR), level=False))
    yield from script.pursue(script.goal("leave", pointer=start, level=False))
    raise OptionFailed(_STUCK)


def flee(script: Script, _: Flee) -> Steps[None]:
    yield from script.pursue(script.goal("leave", pointer=script.now.pos, level=False))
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
