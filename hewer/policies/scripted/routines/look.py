"""`look`."""

from hewer.core.options.look import Look
from hewer.policies.scripted.body import Body, Routine
from hewer.policies.scripted.controller import ScriptedController


@ScriptedController.routine(Look)
def look(body: Body, option: Look) -> Routine[None]:
    """Turn by the camera's steps, until the option's test is met."""
    body.state = "looking"
    while True:
        yield body.turn(*option.heading(body.now))
