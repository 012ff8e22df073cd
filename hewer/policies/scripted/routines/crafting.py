"""`craft` and `smelt`."""

from hewer.core import action as keys
from hewer.core.action import NOOP
from hewer.core.options import Craft, OptionFailed, Smelt
from hewer.core.options.inventory import craftable
from hewer.policies.furnace import tend
from hewer.policies.scripted.body import Body, Routine
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.routines.stations import go_to_station, open_container


@ScriptedController.routine(Craft)
def craft(body: Body, option: Craft) -> Routine[None]:
    """Craft a batch at a time, at a table if the recipe needs one."""
    while recipe := craftable(body.now, option.item):
        if recipe.table:
            yield from go_to_station(body, "crafting_table")
        body.state = "crafting"
        before = body.now.count(recipe.result)
        yield from body.command(keys.CRAFT, recipe.result)
        if body.now.count(recipe.result) == before:
            raise OptionFailed(f"could not craft {recipe.result}: the inventory is full or the table is out of reach")
    raise OptionFailed(f"ran out of ingredients for {option.item}")


@ScriptedController.routine(Smelt)
def smelt(body: Body, option: Smelt) -> Routine[None]:
    """Open a furnace, and keep it loaded until enough has come out."""
    goal = body.now.count(option.result) + option.n
    yield from open_container(body, (yield from go_to_station(body, "furnace", same=option.resumed)))
    while True:
        body.state = "smelting"
        if body.now.container[0] != "furnace":
            yield from open_container(body, (yield from go_to_station(body, "furnace", same=True)))
        elif command := tend(body.now, option, goal):
            yield from body.command(*command)
        else:
            for _ in range(10):
                yield NOOP
