"""Working back from wanted items, through the recipe graph, to the steps that make them."""

import math
from collections import Counter
from collections.abc import Collection, Mapping

from hewer.core import items, sources
from hewer.core.options import Collect, Craft, Option, Smelt, Use
from hewer.core.options.arguments import MAX_AMOUNT
from hewer.core.roles import GiveUp
from hewer.core.rules import FUEL, GROUPS, ITEM, SMELT_TICKS, WOODS, members
from hewer.core.sources import Source

_MAX_DEPTH = 24
Step = tuple[str, str, str]
"""How, the item, and the input or target."""


def _option(step: Step, n: int) -> Option:
    how, item, what = step
    if how == "use":
        return Use(what, "bucket")
    if how == "smelt":
        return Smelt(what, n)
    return Craft(item, n) if how == "craft" else Collect(item, n)


class Plan:
    """A dry run over a copy of the inventory, which notes each step as it comes to need it.

    Args:
        inventory: What is held.
        stations: The crafting table and furnace, if they stand at hand.
    """

    def __init__(self, inventory: Mapping[str, int], stations: Collection[str] = ()) -> None:
        self._stock = Counter(inventory)
        """What is not spoken for yet. Logs and planks still to be got stand under their group's name."""
        self._tools = {*inventory, *stations}
        self._steps: dict[Step, int] = {}
        self._after: dict[Step, list[Step]] = {}
        self._made: list[Step] = []
        self.stations: set[str] = set()
        """The crafting table and furnace, if the plan uses them."""

    @property
    def steps(self) -> list[Option]:
        """In order, with all that is needed of one thing got in one go."""
        ordered: list[Option] = []
        visited: set[Step] = set()

        def visit(step: Step) -> None:
            if step not in visited:
                visited.add(step)
                for earlier in self._after[step]:
                    visit(earlier)
                ordered.append(_option(step, min(self._steps[step], MAX_AMOUNT)))

        for step in self._steps:
            visit(step)
        return ordered

    def _free(self, name: str) -> int:
        return sum(self._stock[item] for item in {name, *members(name)})

    def need(self, name: str, n: int, depth: int = 0) -> None:
        """Set n of an item or group aside, planning to get what is short.

        Raises:
            GiveUp: If there is no way to get it.
        """
        if (short := n - self._free(name)) > 0:
            self._make(name, short, depth)
        for item in dict.fromkeys((*members(name), name)):
            taken = min(n, self._stock[item])
            self._stock[item] -= taken
            n -= taken

    def need_tool(self, tool: str, depth: int = 0) -> None:
        """Plan to get a tool or a station, unless one as good is held or planned already."""
        if tool in ("crafting_table", "furnace"):
            self.stations.add(tool)
        wanted = ITEM[tool]
        for held in map(ITEM.__getitem__, self._tools):
            same_kind = items.TOOL[held] == items.TOOL[wanted] > 0
            if held == wanted or (same_kind and items.TIER[held] >= items.TIER[wanted]):
                return
        self.need(tool, 1, depth)
        self._stock[tool] += 1
        self._tools.add(tool)

    def _source(self, name: str, n: int) -> Source:
        """The way in which to get n of an item or group."""
        if name == "planks":
            return Source(name, "craft", name, 4, 1, {"log": 1})
        if name in ("door", "fence"):
            wood = max(WOODS, key=lambda wood: 4 * self._stock[f"{wood}_log"] + self._stock[f"{wood}_planks"])
            name = f"{wood}_{name}"
        # Unpacking a block that is held beats any walk to a mine.
        for source in sources.sources_of(name, "craft"):
            if all(self._free(need) * source.gives >= n * count for need, count in source.consumes.items()):
                return source
        best = sources.best_source(name)
        if best is None:
            raise GiveUp(f"{name} cannot be had in this world")
        return best

    def _make(self, name: str, n: int, depth: int) -> None:
        """Add the step that gets n of something, after the steps for its tools, ingredients and fuel."""
        if depth > _MAX_DEPTH:
            raise GiveUp(f"found no way to make {name}")
        source = self._source(name, n)
        first = len(self._made)
        gathered = source.how in ("mine", "hunt", "farm")
        batches = n if gathered else math.ceil(n / source.gives)
        for tool in source.tools:
            self.need_tool(tool, depth + 1)
        for ingredient, count in source.consumes.items():
            any_log = source.how == "smelt" and ingredient in GROUPS["log"]
            self.need("log" if any_log else ingredient, count * batches, depth + 1)
        if source.how == "smelt":
            self._need_fuel(batches * SMELT_TICKS, depth + 1)
        made = n if gathered else batches * int(source.gives)
        item = name if gathered or name == "planks" else source.item
        what = "log" if source.what in GROUPS["log"] else source.what
        key = (source.how, item, "" if gathered else what)
        self._steps[key] = self._steps.get(key, 0) + made
        self._after.setdefault(key, []).extend(self._made[first:])
        self._made.append(key)
        self._stock[item] += made
        if item in ITEM:
            self._tools.add(item)

    def _need_fuel(self, ticks: int, depth: int) -> None:
        coal = math.ceil(ticks / FUEL["coal"])
        if self._free("any_coal") >= coal:
            self.need("any_coal", coal, depth)
        else:
            self.need("planks", math.ceil(ticks / FUEL["oak_planks"]), depth)
