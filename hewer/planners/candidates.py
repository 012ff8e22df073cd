"""The options on offer. They follow from the state and from what has just failed, and never from the goal."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from hewer.core import blocks, blueprints
from hewer.core.errors import HewerError
from hewer.core.names import spoken
from hewer.core.options import OPTIONS, Option, make_option
from hewer.core.options.base import MAX_AMOUNT
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, BORDER, HEIGHT, HOSTILES, ITEMS, RECIPES, SMELTING, is_night, members
from hewer.core.sources import best_source
from hewer.planners.llm.phrases import UseSkill
from hewer.planners.llm.state_text import StateText

GATHERED = ("log", *(i for i in ITEMS[1:] if (way := best_source(i)) and way.how in ("mine", "hunt", "farm")))
CRAFTED = ("planks", *dict.fromkeys(recipe.result for recipe in RECIPES))
_NEEDS_TABLE = frozenset(CRAFTED) - {"planks", *(recipe.result for recipe in RECIPES if not recipe.table)}
_WATER, _LAVA, _BED = map(blocks.any_of, ("water", "lava", "white_bed"))
_IN_REACH = 16
_STEPS = {"n": (1, 4, 8, 32), "distance": (48,), "ticks": (200,)}


@dataclass(frozen=True)
class Offer:
    """An option with its words filled in, and the range of each number that is left to choose."""

    option: str
    words: Mapping[str, str] = field(default_factory=dict)
    numbers: Mapping[str, tuple[int, int]] = field(default_factory=dict)

    def __str__(self) -> str:
        return spoken(" ".join([self.option, *self.words.values()]))

    def taken(self, *numbers: int) -> Option:
        request: dict[str, Any] = {"option": self.option, **self.words, **dict(zip(self.numbers, numbers, strict=True))}
        if self.option == UseSkill.name:
            return UseSkill(request["skill"], request.get("n"))
        # A cell's corner can be most of a block from the point meant, so get nearer than usual.
        return make_option(request | ({"within": 1} if self.option == "go_to" else {}))

    def samples(self) -> list[Option]:
        """A few round values, for a planner that chooses from a list. There are none of `go_to`."""
        if len(self.numbers) != 1:
            return [] if self.numbers else [self.taken()]
        ((name, (_, most)),) = self.numbers.items()
        return [self.taken(n) for n in dict.fromkeys(min(step, most) for step in _STEPS[name])]


def _up_to(option: str, item: str, most: int) -> Offer:
    return Offer(option, {"item": item}, {"n": (1, min(most, MAX_AMOUNT))})


def _most_crafted(now: Percept, item: str) -> int:
    recipes = (recipe for recipe in RECIPES if recipe.result in members(item))
    return sum(recipe.count * min(now.count(need) // n for need, n in recipe.needs.items()) for recipe in recipes)


def _most_smelted(now: Percept, item: str, briefing: StateText) -> int:
    n = min(now.count(item), 64)
    while n and make_option({"option": "smelt", "item": item, "n": n}).failed_precondition(now, briefing.mission):
        n -= 1
    return n


def _goods(now: Percept, briefing: StateText) -> Iterator[Offer]:
    standing = briefing.stations(now, _IN_REACH)
    stations = {*standing, *now.inventory}
    lying = [entity.item for entity in now.entities if entity.kind == "item"]
    for item in dict.fromkeys([*GATHERED, *lying]):
        yield _up_to("collect", item, MAX_AMOUNT)
    yield from (_up_to("collect", station, 1) for station in standing if station not in lying)
    for item in CRAFTED:
        if "crafting_table" in stations or item not in _NEEDS_TABLE:
            yield _up_to("craft", item, _most_crafted(now, item))
    if "furnace" in stations:
        for item in dict.fromkeys("log" if item in members("log") else item for item in now.inventory):
            if members(item)[0] in SMELTING:
                yield _up_to("smelt", item, _most_smelted(now, item, briefing))
    company = any(entity.kind == "player" for entity in now.entities)
    for option, possible in (("deposit", "chest" in stations), ("give", company)):
        yield from (_up_to(option, item, n) for item, n in now.inventory.items() if possible)
    if "chest" in standing:
        kind, slots = now.container
        shown = {item: sum(n for other, n in slots if other == item) for item, _ in slots if kind == "chest"}
        yield from (_up_to("withdraw", item, n) for item, n in {**briefing.stored, **shown}.items())


def _deeds(now: Percept, briefing: StateText) -> Iterator[Offer]:
    if math.dist(now.pos, briefing.mission.home) > briefing.mission.within:
        yield Offer("return_home")
    yield Offer("explore", numbers={"distance": (8, 256)})
    yield Offer("go_to", numbers={"x": (-BORDER, BORDER), "y": (0, HEIGHT), "z": (-BORDER, BORDER)})
    yield from (Offer("place", {"item": item}) for item in now.inventory)
    seen = dict.fromkeys(entity.kind for entity in now.entities)
    yield from (Offer("attack", {"target": kind}) for kind in seen if kind in (*HOSTILES, *ANIMALS))
    # The HUD shows no mobs, so from pixels alone it is for the planner to say that there is one.
    blind = "entities" not in now.obs
    yield from (Offer("attack", {"target": kind}) for kind in ("monster", "animal") if blind)
    if now.hostiles or blind:
        yield Offer("flee")
    yield Offer("eat")
    if is_night(now.time):
        yield Offer("shelter")
    yield Offer("shelter", numbers={"ticks": (1, 12_000)})
    yield from (Offer("use", {"target": target, "item": "bucket"}) for target in ("water", "lava", "cow"))
    yield Offer("use", {"target": "sheep", "item": "shears"})
    if now.shows(_BED, _IN_REACH):
        yield Offer("use", {"target": "white_bed"})
    yield from (Offer("build", {"blueprint": name}) for name in blueprints.BLUEPRINTS)


def offers(
    now: Percept,
    briefing: StateText,
    among: Collection[str] = OPTIONS,
    cannot: Callable[[Option], str | None] = lambda _: None,
) -> list[Offer]:
    """All that can start now, of the options named. Saying `done` is always open to a model, and is not listed."""
    withdrawn = briefing.withdrawn
    return [
        offer
        for offer in (*_goods(now, briefing), *_deeds(now, briefing))
        if offer.option in among and str(offer) not in withdrawn and _can_start(offer, now, briefing, cannot)
    ]


def _can_start(offer: Offer, now: Percept, briefing: StateText, cannot: Callable[[Option], str | None]) -> bool:
    if any(low > high for low, high in offer.numbers.values()):
        return False
    try:
        option = offer.taken(*(low for low, _ in offer.numbers.values()))
    except HewerError:
        return False
    return not (option.failed_precondition(now, briefing.mission) or cannot(option))
