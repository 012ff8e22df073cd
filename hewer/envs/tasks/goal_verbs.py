"""Whether a verb and an item mean "come to hold it", which is all that the goal's judge can check."""

from functools import cache
from typing import NamedTuple

from hewer.core import blocks, items, rules
from hewer.core.sources import NATURAL, SOURCES, best_source, obtainable

VERBS = {
    "get": "get hold of|get|obtain|acquire|fetch|grab|procure|pick up|end up with|need|want",
    "collect": "collect|gather|harvest",
    "have": "have|own",
    "hold": "hold",
    "find": "find",
    "bring": "bring|carry|take",
    "mine": "dig up|dig out|dig|mine",
    "chop": "chop down|chop|cut down|cut",
    "craft": "craft|forge|assemble",
    "make": "make|create",
    "build": "build|construct",
    "smelt": "smelt|cook|bake",
}
"""The words for each kind of verb."""
MAKING = ("craft", "make", "build", "smelt")
_STATIONS = ("crafting_table", "furnace", "chest", "white_bed")
_CHOPPED = (*rules.members("log"), "sugar_cane", "cactus")
_OTHER_THINGS = ("iron bar", "iron bars", "glasses", "leave", "shear")
"""Words that are near an item's name, and in a sentence mean something else."""


class Wish(NamedTuple):
    """One item of a goal, with how it was asked for."""

    verb: str
    item: str
    n: int
    article: str
    """The words before the name, such as "a" or "12"; empty if there were none."""
    name: str
    """The item as it was written."""
    words: str
    """The clause that asks for it."""

    @property
    def adds(self) -> bool:
        """Whether it asks for new ones, whatever is held."""
        return self.verb in ("collect", "mine", "chop", *MAKING)

    def spoiled_by(self, held: int) -> bool:
        """Whether holding so many at the start would let the judge pass a player who has not done as asked."""
        if self.adds:
            return held > 0
        return held >= self.n and self.verb not in ("have", "hold", "bring")


def _comes_by(item: str, *hows: str) -> bool:
    """Without shears, and not by smelting what no player can hold."""
    ways = (way for way in SOURCES if way.item in rules.members(item) and way.how in hows)
    return any("shears" not in way.tools and (way.how != "smelt" or way.what in obtainable()) for way in ways)


def _stands_in_the_world(item: str) -> bool:
    return rules.members(item)[0] in blocks.BLOCK or item in ("carrot", "potato")


def is_cube(item: str) -> bool:
    return bool(blocks.CUBE[items.PLACES[rules.ITEM[rules.members(item)[0]]]])


def _breaks_into_another(item: str) -> bool:
    """Stone gives cobblestone, so "12 stone" may be either the blocks to dig or the item to hold."""
    return item in NATURAL and not any(way.what == item == way.item and way.how == "mine" for way in SOURCES)


def _is_an_animal(wish: Wish) -> bool:
    return wish.name == "chickens" or (wish.name == "chicken" and (wish.article in ("", "a") or wish.verb == "find"))


def means_holding(wish: Wish) -> bool:
    """False wherever the words could as well ask for something else: to reach, place, eat, dig or use up the thing."""
    verb = wish.verb
    item = wish.item
    if wish.name in _OTHER_THINGS or _is_an_animal(wish):
        return False
    if verb == "smelt":
        baked = item in rules.FOOD and _comes_by(item, "craft")
        return baked or (_comes_by(item, "smelt") and item not in rules.SMELTING)
    if verb == "build" and (wish.name == "table" or (_stands_in_the_world(item) and item not in _STATIONS)):
        return False
    if verb == "make" and item == "fence" and wish.n == 1:
        return False
    if verb in MAKING:
        return _comes_by(item, "craft", "smelt", "use")
    if verb == "hold":
        return wish.article not in ("", "a", "an")
    if _breaks_into_another(item):
        return False
    if verb == "have":
        return item not in rules.FOOD or wish.article not in ("", "a", "an", "some")
    if verb == "chop":
        return rules.members(item)[0] in _CHOPPED
    if verb == "mine":
        return _comes_by(item, "mine", "farm")
    if verb == "find" and (_stands_in_the_world(item) or item == "oak_boat"):
        return wish.n > 1 and _comes_by(item, "mine")
    return True


@cache
def used_in(name: str) -> frozenset[str]:
    """What making an item may take out of the inventory: ingredients at any remove, fuel, and stations to put down."""
    used: set[str] = set()
    waiting = list(rules.members(name))
    while waiting:
        if way := best_source(waiting.pop()):
            parts = {member for part in (*way.consumes, *way.tools) for member in rules.members(part)}
            waiting += parts - used
            used |= parts
            if way.how == "smelt":
                used |= {*rules.members("any_coal"), *rules.members("log"), *rules.members("planks")}
    return frozenset(used)
