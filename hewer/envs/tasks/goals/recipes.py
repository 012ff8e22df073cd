"""What goes into making an item."""

from functools import cache

from hewer.core import rules
from hewer.core.sources import best_source
from hewer.envs.tasks.conditions.arguments import Names, members_of


@cache
def used_in(names: Names) -> Names:
    """What making some items may use up: ingredients at any remove, fuel, and stations to put down."""
    used: set[str] = set()
    waiting = list(members_of(names))
    while waiting:
        if way := best_source(waiting.pop()):
            stations = [tool for tool in way.tools if tool in ("crafting_table", "furnace")]
            parts = {member for part in (*way.consumes, *stations) for member in rules.members(part)}
            waiting += parts - used
            used |= parts
            if way.how == "smelt":
                used |= members_of(("any_coal", "log", "planks"))
    return tuple(sorted(used))
