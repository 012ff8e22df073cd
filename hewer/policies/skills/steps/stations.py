"""`craft`, `smelt`, `deposit` and `withdraw`."""

from collections.abc import Callable

from hewer.core import action as keys
from hewer.core.geometry import Cell
from hewer.core.items import OUTPUT, SLOTS
from hewer.core.options import Craft, Deposit, OptionFailed, Smelt, Withdraw
from hewer.core.options.production import craftable
from hewer.core.rules import members
from hewer.policies.furnace import tend
from hewer.policies.skills.goals import middle_of
from hewer.policies.skills.steps.script import Script, Steps

_ERRAND = 48
"""The furthest, in blocks, that it goes back for a station of its own."""
_TRY_EVERY = 8


def _station(script: Script, block: str, may_place: bool = True) -> Steps[Cell | None]:
    """One of its own that is at hand, else one from the inventory, else one of its own further off; or None."""
    if cell := script.own(block, 5):
        return cell
    if may_place and script.now.count(block):
        return (yield from script.place_nearby(block))
    return script.own(block, _ERRAND)


def _open(script: Script, block: str, cell: Cell | None) -> Steps[None]:
    before = script.now.last_use

    def is_open() -> bool:
        return script.now.last_use != before and script.now.container[0] == block

    script.opened = None
    if not (yield from script.pursue(script.goal("use", (block,), middle_of(cell) if cell else None), is_open)):
        script.forget(cell)
        raise OptionFailed(
            f"could not open a {block} at {cell}" if cell else f"no {block} near, and none in the inventory"
        )
    script.opened = cell


def keep_trying(script: Script, approach: Steps[bool], attempt: Callable[[], Steps[bool]]) -> Steps[bool]:
    """Give a command now and then on the way to something, until it works. The HUD does not show what is in reach."""
    for n, goal in enumerate(approach, 1):
        yield goal
        # A command takes a tick with no key down, which would undo the digging of a block.
        if n % _TRY_EVERY == 0 and not script.digging and (yield from attempt()):
            return True
    return False


def _is_full(script: Script) -> bool:
    return bool(script.now.obs["counts"][:SLOTS].all())


def _at_a_table(script: Script, attempt: Callable[[], Steps[bool]]) -> Steps[bool]:
    """Make an attempt at each table of its own in turn, and then at any that the policy can find."""
    while True:
        if cell := (yield from _station(script, "crafting_table")):
            goal = script.goal("go", pointer=(cell[0] + 0.5, cell[1], cell[2] + 0.5), within=2.5)
        else:
            goal = script.goal("go", ("crafting_table",))
        if (yield from attempt()) or (yield from keep_trying(script, script.pursue(goal), attempt)):
            return True
        if not cell or _is_full(script):
            return False
        script.forget(cell)


def craft(script: Script, option: Craft) -> Steps[None]:
    while recipe := craftable(script.now, option.item):
        before = script.now

        def attempt(result: str = recipe.result) -> Steps[bool]:
            nonlocal before
            before = script.now
            yield from script.command(keys.CRAFT, result)
            # An ingredient that is picked up on the same tick hides the one that was used.
            is_used = any(script.now.count(item) < n for item, n in before.inventory.items())
            return is_used or script.now.count(result) > before.count(result)

        if not ((yield from attempt()) or (recipe.table and (yield from _at_a_table(script, attempt)))):
            if _is_full(script) or not recipe.table:
                raise OptionFailed(f"could not craft {recipe.result}: the inventory is full")
            raise OptionFailed("no crafting_table near, and none could be placed")
        if script.now.count(option.item) <= before.count(option.item):
            if _is_full(script):  # what was made has fallen to the ground
                raise OptionFailed(f"could not keep the {recipe.result}: the inventory is full")
            came = [
                f"{n - before.count(item)} {item}" for item, n in script.now.inventory.items() if n > before.count(item)
            ]
            raise OptionFailed(f"the recipe for {recipe.result} gave {', '.join(came) or 'nothing new'} instead")
    raise OptionFailed(f"ran out of ingredients for {option.item}")


def smelt(script: Script, option: Smelt) -> Steps[None]:
    wanted = script.now.count(option.result) + option.n
    loaded = option.resumed  # until it is, what comes out is someone else's
    waiting = script.goal("wait")
    while True:
        kind, slots = script.now.container
        if kind != "furnace":
            yield from _open(script, "furnace", (yield from _station(script, "furnace", may_place=not loaded)))
        elif loaded and (product := slots[OUTPUT][0]) not in ("air", option.result):
            for item, n in slots[:3]:
                if n:
                    yield from script.command(keys.WITHDRAW, item, n)
            raise OptionFailed(f"smelting {option.item} gave {product} instead of {option.result}")
        elif command := tend(script.now, option, wanted):
            loaded = loaded or command[0] in (keys.SMELT, keys.FUEL)
            held = script.now.inventory
            yield from script.command(*command)
            if command[0] == keys.WITHDRAW and script.now.inventory == held and _is_full(script):
                raise OptionFailed(f"the inventory has no room for the {command[1]}")
        else:
            yield waiting


def _open_chest(script: Script, option: Deposit | Withdraw) -> Steps[None]:
    if script.now.container[0] != "chest" or option.cell not in (None, script.opened):
        cell = option.cell or (yield from _station(script, "chest", may_place=isinstance(option, Deposit)))
        yield from _open(script, "chest", cell)


def deposit(script: Script, option: Deposit) -> Steps[None]:
    script.reserved[option.item] = script.now.count(option.item)
    yield from _open_chest(script, option)
    yield from script.move_all(keys.DEPOSIT, option.item, option.n)
    raise OptionFailed(f"the chest is full, or the rest of the {option.item} is being worn")


def _take_out(script: Script, name: str, n: int) -> Steps[int]:
    """Take up to n of an item or group from the open chest. Returns how many it lacked."""
    for item in members(name):
        # Asked for what the open chest lacks, the game would turn to another.
        wanted = min(n, sum(count for other, count in script.now.container[1] if other == item))
        if (yield from script.move_all(keys.WITHDRAW, item, wanted)):
            raise OptionFailed(f"the inventory has no room for the {name}")
        n -= wanted
    return n


def withdraw(script: Script, option: Withdraw) -> Steps[None]:
    yield from _open_chest(script, option)
    left = yield from _take_out(script, option.item, option.n)
    for cell in [] if option.cell else [cell for cell in script.all_own("chest", _ERRAND) if cell != script.opened]:
        yield from _open(script, "chest", cell)
        left = yield from _take_out(script, option.item, left)
    raise OptionFailed(f"the chests that it opened held too little {option.item}: {option.n - left} of {option.n}")
