"""`craft` and `smelt`."""

from hewer.core import action as keys
from hewer.core.action import NOOP
from hewer.core.items import OUTPUT, SLOTS
from hewer.core.options import Craft, OptionFailed, Smelt
from hewer.core.options.production import craftable
from hewer.core.percept import Percept
from hewer.policies.furnace import tend
from hewer.policies.scripted.body import Body, Routine
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.routines.stations import go_to_station, open_container


def _came(before: Percept, now: Percept) -> str:
    """What a batch has added to the inventory, in words. It is empty if there was no room for anything."""
    gained = [f"{n - before.count(item)} {item}" for item, n in now.inventory.items() if n > before.count(item)]
    has_room = not now.obs["item_ids"][:SLOTS].all()
    return ", ".join(gained) or ("back some of its own ingredients" if has_room else "")


def _unload(body: Body) -> Routine[None]:
    """Take the input, the fuel and the product out of the open furnace."""
    for slot in range(3):
        item, n = body.now.container[1][slot]
        if n:
            yield from body.command(keys.WITHDRAW, item, n)


@ScriptedController.routine(Craft)
def craft(body: Body, option: Craft) -> Routine[None]:
    """Craft a batch at a time, at a table if the recipe needs one."""
    while recipe := craftable(body.now, option.item):
        if recipe.table:
            yield from go_to_station(body, "crafting_table")
        body.state = "crafting"
        before = body.now
        yield from body.command(keys.CRAFT, recipe.result)
        if body.now.count(option.item) <= before.count(option.item):
            if any(body.now.count(need) < before.count(need) for need in recipe.needs) and (
                came := _came(before, body.now)
            ):
                raise OptionFailed(f"the recipe for {recipe.result} gave {came} instead")
            raise OptionFailed(f"could not craft {recipe.result}: the inventory is full or the table is out of reach")
    raise OptionFailed(f"ran out of ingredients for {option.item}")


@ScriptedController.routine(Smelt)
def smelt(body: Body, option: Smelt) -> Routine[None]:
    """Open a furnace, and keep it loaded until enough has come out."""
    goal = body.now.count(option.result) + option.n
    yield from open_container(body, (yield from go_to_station(body, "furnace", same=option.resumed)))
    loaded = option.resumed  # until it is, what comes out is someone else's
    while True:
        body.state = "smelting"
        if body.now.container[0] != "furnace":
            yield from open_container(body, (yield from go_to_station(body, "furnace", same=True)))
        elif loaded and (product := body.now.container[1][OUTPUT][0]) not in ("air", option.result):
            yield from _unload(body)
            raise OptionFailed(f"smelting {option.item} gave {product} instead of {option.result}")
        elif command := tend(body.now, option, goal):
            loaded = loaded or command[0] in (keys.SMELT, keys.FUEL)
            yield from body.command(*command)
        else:
            for _ in range(10):
                yield NOOP
