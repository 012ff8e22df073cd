"""`attack`, `use`, `give`, `eat`, `equip`, `drop`, `wait` and `impossible`."""

from hewer.core import action as keys
from hewer.core import items
from hewer.core.action import NOOP, Action
from hewer.core.geometry import Vec
from hewer.core.options import Attack, Drop, Eat, Equip, Give, Impossible, OptionFailed, Use, Wait
from hewer.core.options.building import placed_states
from hewer.core.options.eating import best_food
from hewer.core.options.inventory import is_worn
from hewer.core.rules import ANIMALS, ITEM, SIZES, members
from hewer.policies.furnace import most_held
from hewer.policies.skills.goals import Goal, middle_of
from hewer.policies.skills.steps.script import Script, Steps
from hewer.policies.skills.steps.stations import keep_trying

_ONE_TURN = 60
_ARM_S_LENGTH = 2.5


def _mark(script: Script, id_: int) -> Steps[Vec]:
    """The pointer that an id stands for. This is all that the sequencer reads beyond the HUD.

    Pixels show no ids, so there it is the mob that the player is facing.
    """
    if "entities" not in script.now.obs:
        return script.ahead(script.now.yaw, script.now.pitch, _ARM_S_LENGTH)
    for _ in range(_ONE_TURN):
        if mob := next((seen for seen in script.now.entities if seen.id == id_), None):
            return mob.pos[0], mob.pos[1] + SIZES[mob.kind][1] / 2, mob.pos[2]
        yield script.goal("look", pointer=script.ahead(script.now.yaw + 90, 15, 30))
    raise OptionFailed(f"no mob with the id {id_} is in view")


def _wear_the_best(script: Script) -> Steps[None]:
    for slot in range(items.ARMOUR, items.OFFHAND):
        fitting = [item for item in script.now.inventory if items.WORN_IN[ITEM[item]] == slot]
        best = max(fitting, key=lambda item: items.ARMOUR_POINTS[ITEM[item]], default=None)
        if best and items.ARMOUR_POINTS[ITEM[best]] > items.ARMOUR_POINTS[script.now.obs["item_ids"][slot]]:
            yield from script.command(keys.EQUIP, best)


def attack(script: Script, option: Attack) -> Steps[None]:
    yield from _wear_the_best(script)
    while True:
        pointer = (yield from _mark(script, option.id)) if option.id else None
        if not (yield from script.until_a_kill(script.goal("attack", option.kinds, pointer))):
            break
    raise OptionFailed(f"found no {option.target or 'such mob'} that it could reach")


def use(script: Script, option: Use) -> Steps[None]:
    item = most_held(script.now, option.item) if option.item else None
    target = members(option.target) if option.target else ANIMALS if option.id else ()
    if option.cell and item and (placed_states(item).any() or item in ("water_bucket", "lava_bucket")):
        x, y, z = option.cell
        for level in (y, y + 1):  # in the cell if there is room, and otherwise on top of it
            if (yield from script.place_cell((x, level, z), item, digs=False)):
                break
    else:
        pointer = (yield from _mark(script, option.id)) if option.id else option.cell and middle_of(option.cell)
        if (yield from script.pursue(script.goal("use", target, pointer, item=item), lambda: script.now.asleep)):
            while script.now.asleep:
                yield NOOP
    yield NOOP
    raise OptionFailed(f"found nothing there that answers to {item or 'a bare hand'}")


def give(script: Script, option: Give) -> Steps[None]:
    left = option.n

    def attempt() -> Steps[bool]:
        nonlocal left
        left = yield from script.move_all(keys.GIVE, option.item, left)
        return not left

    script.reserved[option.item] = script.now.count(option.item)
    yield from keep_trying(script, script.pursue(script.goal("go", ("player",))), attempt)
    raise OptionFailed("found no player that had room")


def eat(script: Script, option: Eat) -> Steps[None]:
    yield from script.pursue(Goal("eat", item=option.item or best_food(script.now)))
    raise OptionFailed("the policy did not eat")


def equip(script: Script, option: Equip) -> Steps[None]:
    item = most_held(script.now, option.item)
    if not is_worn(item):
        script.weapon = item
    yield from script.command(keys.EQUIP, item)
    yield NOOP


def drop(script: Script, option: Drop) -> Steps[None]:
    yield from script.move_all(keys.DISCARD, option.item, option.n)
    raise OptionFailed(f"the {option.item} was picked up again as fast as it was thrown")


def wait(script: Script, _: Wait) -> Steps[None]:
    goal = script.goal("wait")
    while True:
        yield goal


def impossible(script: Script, _: Impossible) -> Steps[None]:
    yield Action(verb=keys.DECLARE)
    yield from [NOOP] * 20
    raise OptionFailed("the episode did not end")
