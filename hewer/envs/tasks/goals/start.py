"""Phrases that say how the episode starts, such as "given a bucket", "in the desert" and "at night"."""

from typing import Any

from hewer.core import rules
from hewer.envs.tasks.goals import nouns
from hewer.envs.tasks.goals.meaning import Context, Start, Thing
from hewer.envs.tasks.goals.noun_phrases import need_thing, stack_of, take_list, take_noun
from hewer.envs.tasks.goals.nouns import biomes_named, items_named, mobs_named
from hewer.envs.tasks.goals.words import require
from hewer.world.setup import DRY_BIOMES

_STARTING = "(?:you )?(?:start|begin|spawn)(?:ing|ning)?(?: out| off)?"
_GIVEN = f"given|{_STARTING} (?:with|from)|you(?: are|'re) given|you(?:'ve got| have got| have)|(?:equipped|armed) with"
_NOTHING = "scratch|nothing|(?:your )?bare ?hands?|an empty inventory|empty hands|no (?:items|tools)"
_NO_ITEMS = "without (?:any )?(?:items|tools)"
_ANYWHERE = "(?:from|in|at) a (?:random|new|fresh) (?:location|place|spot|world)"
_TIMES = {"night": 13_000, "nighttime": 13_000, "dark": 13_000, "midnight": 18_000, "dusk": 12_000, "sunset": 12_000}
_TIMES |= {"noon": 6000, "midday": 6000, "day": 1000, "daytime": 1000, "dawn": 0, "sunrise": 0, "morning": 0}
_WHEN = f"(?:{_STARTING} )?(?:at|during the|in the|it is|it's) (?:{'|'.join(_TIMES)})(?: time)?|after dark"
_SOME = 16
"""How many are given of something that the words do not count."""
_MOST_MOBS = 8
_PLACES = ((3, 0), (-3, 0), (0, 3), (0, -3), (3, 3), (-3, -3), (3, -3), (-3, 3))


def supplies_named(noun: str) -> tuple[str, ...]:
    return ("coal",) if noun == "fuel" else items_named(noun)


def give(goal: Context, thing: Thing) -> None:
    """Start the player with something. A tool of no stated material is of iron."""
    names = [item for name in thing.names for item in rules.members(name)]
    require(len(thing.names) == 1 or thing.names in nouns.KINDS.values() or thing.noun == "food")
    item = next((name for name in names if name.startswith("iron_") or name == "bread"), names[0])
    is_one = thing.counted or (thing.article in ("the", "your") and not thing.plural) or item in nouns.STATIONS
    n = thing.n if is_one else min(_SOME, stack_of((item,)))
    goal.start.items[item] = goal.start.items.get(item, 0) + n
    require(sum(-(-n // stack_of((name,))) for name, n in goal.start.items.items()) <= 36, "that is too much to carry")


def take_mob_nearby(goal: Context) -> bool:
    words = goal.words
    words.take("(?:, )?and|with|given|there (?:is|are)")
    mob = need_thing(goal, mobs_named)
    words.need("(?:is |are )?(?:nearby|close by|next to you)")
    require(mob.names[0] in rules.ENTITY and len(goal.start.mobs) + mob.times()["n"] <= _MOST_MOBS)
    goal.start.mobs += [mob.names[0]] * mob.times()["n"]
    return True


def _take_given(goal: Context) -> bool:
    words = goal.words
    if words.take(f"(?:{_STARTING} (?:with|from)|from|given) (?:{_NOTHING})|{_STARTING} (?:empty handed|{_NO_ITEMS})"):
        words.take(_ANYWHERE)
        return True
    if words.take(f"{_STARTING} {_ANYWHERE}"):
        words.take(f"{_NO_ITEMS}|with (?:{_NOTHING})")
        return True
    if not goal.asks and words.take("with an empty inventory"):
        return True
    begins_a_sentence = words.ahead(r"(?<=[.!] )you")
    require(not words.need(_GIVEN).startswith("you") or begins_a_sentence or not goal.asks)
    words.take("only|just|nothing but")
    things, any_one = take_list(goal, supplies_named, loosely=True)
    require(not any_one)
    words.take("in (?:your |the )?inventory")
    for thing in things:
        give(goal, thing)
    return True


def _set_time(goal: Context, word: str) -> None:
    require(goal.start.time in (None, _TIMES[word]))
    goal.start.time = _TIMES[word]


def _take_setting(goal: Context) -> bool:
    """Said of a later clause, a place or a time is not the start's."""
    words = goal.words
    require(not goal.asks or words.ahead(_STARTING))
    if when := words.take(_WHEN):
        _set_time(goal, when.removesuffix(" time").split()[-1])
        return True
    words.take(f"{_STARTING}|you are|you're")
    words.need("in|on")
    words.take("the|an?")
    at_night = words.take("night")
    _, names = take_noun(words, biomes_named)
    require(names and names[0] in DRY_BIOMES and goal.start.biome in ("", names[0]))
    goal.start.biome = names[0]
    if at_night:
        _set_time(goal, "night")
    return True


def take_start(goal: Context) -> bool:
    """Read one phrase about the start, if that is what comes next."""
    attempt = goal.words.attempt
    return any(attempt(lambda: take(goal)) for take in (_take_given, _take_setting, take_mob_nearby))  # noqa: B023


def reset_options(start: Start, to_put_on: frozenset[str]) -> dict[str, Any]:
    """A start as a task's file has it. Armour is worn, unless the goal is to put it on."""
    worn = {item.split("_")[-1]: item for item in start.items if item in (*nouns.ARMOUR, "shield")}
    equipment = [item for item in worn.values() if item not in to_put_on]
    carried = {item: n - (item in equipment) for item, n in start.items.items()}
    options = {
        "biome": start.biome,
        "inventory": {item: n for item, n in carried.items() if n},
        "equipment": equipment,
        "entities": [
            {"type": mob, "pos": [f"~{x}", "~", f"~{z}"]} for mob, (x, z) in zip(start.mobs, _PLACES, strict=False)
        ],
    }
    return {name: value for name, value in options.items() if value}
