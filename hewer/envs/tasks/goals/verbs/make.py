"""Crafting, smelting and cooking."""

from dataclasses import replace

from hewer.core import rules
from hewer.core.sources import SOURCES, obtainable
from hewer.envs.tasks.conditions.arguments import Names, members_of
from hewer.envs.tasks.goals import nouns
from hewer.envs.tasks.goals.meaning import Ask, Context, Thing, either
from hewer.envs.tasks.goals.noun_phrases import for_each, need_thing, take_list
from hewer.envs.tasks.goals.nouns import among, blocks_named, items_named, overlap
from hewer.envs.tasks.goals.recipes import used_in
from hewer.envs.tasks.goals.verbs.get import to_hold
from hewer.envs.tasks.goals.verbs.table import verb
from hewer.envs.tasks.goals.words import require

_DEEDS = {"craft": "crafted", "smelt": "smelted"}
_OF_ONE_KIND = (*rules.members("log"), *rules.members("planks"), "charcoal")


def _hows(names: Names) -> set[str]:
    """The ways to get some items. Smelting what no player can hold is not one."""
    ways = (way for way in SOURCES if way.item in members_of(names))
    return {way.how for way in ways if way.how != "smelt" or way.what in obtainable()}


def to_make(goal: Context, thing: Thing) -> Ask:
    if thing.noun in ("iron", "gold"):
        thing = replace(thing, names=thing.names[1:])
    elif len(thing.names) > 1:
        thing = replace(thing, names=tuple(name for name in thing.names if _hows((name,)) & set(_DEEDS)))
        require(thing.names)
    ask = replace(to_hold(goal, thing, True), made=True, work=None)
    hows = _hows(thing.names)
    require(hows & {"craft", "smelt", "use"}, "there is no recipe for it")
    if hows & {"mine", "hunt"}:
        how = "smelt" if "smelt" in hows else "craft"
        ask.proof = {_DEEDS[how]: {"item": list(thing.names), "n": thing.n}}
    return ask


def _made_of(goal: Context, thing: Thing, parts: list[Thing]) -> Thing:
    """A thing, narrowed by what it is made of. The parts must be those that it would take anyway."""
    if len(members_of(thing.names)) > 1 and len(parts) == 1:
        material = parts[0].noun.split(" ")[0].removesuffix("s").replace("cobblestone", "stone")
        if names := items_named(f"{material} {thing.noun}"):
            return replace(thing, names=names)
    needs = (*used_in(thing.names), "crafting_table")
    require(len(thing.names) == 1)
    for part in parts:
        is_a_choice = part.names[0] in _OF_ONE_KIND and part.article != "it"
        require(overlap(part.names, needs) and not (is_a_choice and part.names[0][:3] != thing.names[0][:3]))
    return thing


def _parts(goal: Context) -> list[Thing]:
    goal.words.need("out of|from|with|using")
    return take_list(goal, fits=lambda part: not among(part.names, nouns.TOOLS + nouns.ARMOUR))[0]


def _take_station(goal: Context) -> None:
    goal.words.take("(?:in|at|on|with|using) (?:an?|the|your) (?:crafting table|workbench|furnace|crafting grid)")


@verb("craft|make|create|forge|assemble|produce|prepare|build|construct|whip up|put together")
def _craft(goal: Context, word: str) -> list[Ask]:
    def one(thing: Thing) -> Ask:
        if word in ("build", "construct"):
            require(thing.noun != "table" and (among(thing.names, nouns.STATIONS) or not blocks_named(thing.noun)))
        require(
            word == "craft" or thing.n > 1 or thing.names != ("fence",), "it may mean the item, or a fence that stands"
        )
        _take_station(goal)
        if parts := goal.words.attempt(lambda: _parts(goal)):
            # In "with 3 planks and 2 torches", a part that is not needed may be another thing to make.
            thing = _made_of(goal, thing, parts)
        return to_make(goal, thing)

    goal.words.take("me|us|yourself")
    things, any_one = take_list(goal)
    require(len(things) == 1 or not goal.words.ahead("out of|from|with|using") or len(things[-1].names) == 1)
    asks = [one(thing) for thing in things[::-1]][::-1]
    _take_station(goal)
    return [either(asks)] if any_one else asks


def _product(thing: Thing) -> Thing:
    """What comes out of the furnace, whether the words name that or what goes in."""
    if thing.noun in ("iron", "gold"):
        return thing
    raw = [item for name in thing.names for item in rules.members(name) if item in rules.SMELTING]
    is_product = "smelt" in _hows(thing.names) or (among(thing.names, rules.FOOD) and "craft" in _hows(thing.names))
    require(not (raw and is_product and len(thing.names) == 1), "it may be what goes in, or what comes out")
    require(raw or is_product, "it cannot be smelted")
    products = tuple(dict.fromkeys(rules.SMELTING[item] for item in raw))
    require(not overlap(products, ("iron_nugget", "gold_nugget")))
    return replace(thing, names=products or thing.names)


def _meat_of_the_kill(goal: Context) -> Thing:
    goal.words.need("(?:its|their|the) meat")
    require(len(goal.latest) == 1 and goal.latest[0].noun == "mob" and goal.latest[0].names[0] in nouns.MEAT_OF)
    return Thing((nouns.MEAT_OF[goal.latest[0].names[0]],), noun="meat")


@verb("smelt|cook up|cook|bake|roast|melt")
def _smelt(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    words.take("me|us|yourself")
    if meat := words.attempt(lambda: _meat_of_the_kill(goal)):
        asks = [to_make(goal, _product(meat))]
    elif words.ahead("into") and len(goal.latest) == 1:
        asks = [to_make(goal, _product(goal.latest[0]))]
    else:
        asks = for_each(goal, lambda thing: to_make(goal, _product(thing)))
    _take_station(goal)
    if words.take("into|to (?:get|make|obtain|produce)"):
        result = need_thing(goal)
        require(len(asks) == 1 and asks[0].things and overlap(result.names, asks[0].keeps))
        source = asks[0].things[0]
        require(not (source.counted and result.counted) or source.n == result.n)
        asks = [to_make(goal, result if result.counted else source)]
    _take_station(goal)
    words.take("(?:with|using) (?:some )?(?:coal|fuel)(?: as fuel)?")
    return asks


@verb("upgrade")
def _upgrade(goal: Context, word: str) -> list[Ask]:
    old = goal.words.attempt(lambda: need_thing(goal))
    goal.words.need("to|into")
    new = need_thing(goal)
    kinds = [kind for kind in nouns.KINDS.values() if among(new.names, kind)]
    require(kinds and len(new.names) == 1 and (not old or among(old.names, kinds[0])))
    return [to_make(goal, new)]


@verb("turn|convert|craft|make|process")
def _turn_into(goal: Context, word: str) -> list[Ask]:
    source = need_thing(goal)
    goal.words.need("into")
    result = need_thing(goal)
    require(result.counted or source.n == 1, "it does not say how many to make")
    return [to_make(goal, _made_of(goal, result, [source]))]
