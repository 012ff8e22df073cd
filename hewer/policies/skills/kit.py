"""Which item answers each of a policy's `HANDS`."""

import copy
from collections.abc import Mapping

from hewer.core import blocks, items
from hewer.core.percept import Percept
from hewer.core.rules import ITEM, count, members, tool_class
from hewer.policies.scripted.navigation.limits import MAKESHIFT, SCAFFOLD
from hewer.policies.scripted.navigation.voxel_map import best_tool
from hewer.policies.skills.goals import Goal

_ACTS_ON_USE = ("bucket", "_hoe", "shears", "bone_meal", "flint_and_steel", "bow")


def spare_block(now: Percept, reserved: Mapping[str, int]) -> str | None:
    """The least useful block to build with, of those that are not set aside."""

    def is_spare(item: str) -> bool:
        return all(count(now.inventory, name) > n for name, n in reserved.items() if item in members(name))

    return next((item for item in (*SCAFFOLD, *MAKESHIFT) if item in now.inventory and is_spare(item)), None)


def _is_inert(item: str) -> bool:
    """Whether an item can be held, and does nothing of its own on a click."""
    number = ITEM[item]
    return not (items.PLACES[number] or items.FOOD[number] or items.WORN_IN[number] >= 0 or item.endswith(_ACTS_ON_USE))


def _given(now: Percept, goal: Goal) -> str | None:
    if goal.item:
        return goal.item
    inert = next(filter(_is_inert, (now.held, *now.inventory)), None)
    if goal.target and goal.target[0] in blocks.BLOCK and goal.verb in ("gather", "break"):
        # Shears would give the plant itself in place of its seeds or saplings, so a goal that wants them says so.
        unshorn = copy.copy(now)
        unshorn.inventory = {item: n for item, n in now.inventory.items() if item != "shears"}
        return best_tool(unshorn, blocks.BLOCK[goal.target[0]]) or (inert if now.held == "shears" else None)
    return inert if goal.verb == "use" else None  # a click that misses should not put a block down


def _tool(now: Percept, kind: str, thrifty: bool) -> str | None:
    """The best of a kind. A thrifty choice saves iron and diamond for the target, if there is a stone one."""
    held = [item for item in now.inventory if tool_class(item) == kind]
    return max(held, key=lambda item: (thrifty and items.TIER[ITEM[item]] == 1, items.TIER[ITEM[item]]), default=None)


def _weapon(now: Percept) -> str | None:
    held = [item for item in now.inventory if items.DAMAGE[ITEM[item]] > 1]
    return max(held, key=lambda item: items.DAMAGE[ITEM[item]] / items.COOLDOWN[ITEM[item]] ** 0.5, default=None)


def items_for(now: Percept, goal: Goal, reserved: Mapping[str, int], weapon: str | None) -> tuple[str | None, ...]:
    """An item for each of `HANDS`, or None.

    Args:
        now: The latest observation.
        goal: The policy's goal.
        reserved: How many of each item or group must not be built with.
        weapon: One that the planner has chosen.
    """
    tools = (_tool(now, kind, thrifty=goal.verb != "break") for kind in ("pickaxe", "axe", "shovel"))
    chosen = weapon if weapon in now.inventory and items.DAMAGE[ITEM[weapon]] > 1 else None
    return _given(now, goal), spare_block(now, reserved), *tools, chosen or _weapon(now)
