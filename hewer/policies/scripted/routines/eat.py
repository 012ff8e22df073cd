"""`eat`."""

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.action import Action
from hewer.core.options import Eat
from hewer.core.options.eating import best_food
from hewer.policies.scripted.body import Body, Routine
from hewer.policies.scripted.controller import ScriptedController


@ScriptedController.routine(Eat)
def eat(body: Body, option: Eat) -> Routine[None]:
    """Take the food in hand, look at nothing that answers clicks, and hold the use button."""
    yield from body.hold(option.item or best_food(body.now) or "air")
    # With a chest or a field under the crosshair, the click would go to that.
    for _ in range(12):
        if body.now.aim.cell is None or (
            blocks.OPAQUE[body.now.aim.state] and body.now.aim.state != blocks.BLOCK["furnace"]
        ):
            break
        yield body.turn(body.yaw + 10, -60)
    body.state = "eating"
    while True:
        yield Action(keys.USE)
