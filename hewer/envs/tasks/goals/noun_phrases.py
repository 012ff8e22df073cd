"""Noun phrases: counts, stacks, sets of tools, pronouns, and lists of them."""

from collections.abc import Callable
from dataclasses import replace

from hewer.core import items, rules
from hewer.core.names import spoken
from hewer.core.sources import obtainable
from hewer.envs.tasks.conditions.arguments import Names, members_of
from hewer.envs.tasks.goals import nouns
from hewer.envs.tasks.goals.meaning import Ask, Context, Thing, either
from hewer.envs.tasks.goals.nouns import among, items_named, overlap
from hewer.envs.tasks.goals.numbers import NUMBER, take_count
from hewer.envs.tasks.goals.words import Words, require

Lookup = Callable[[str], Names]
_LONGEST_NOUN = 4
_NO_PLURAL = ("leaves", "seeds", "shears", "boots", "leggings", "pants", "grass", "glass", "cactus", "lapis")
_IN_KINDS = ("sapling", "log", "plank", "flower", "mushroom", *nouns.KINDS)
_DEFINITE = ("the", "your")
_MATERIAL = "wooden|wood|stone|iron|golden|gold|diamond|leather"
_A_SET = "(?:an? |the |one )?(?:(?:full |complete |whole )?(?:set|suit|suite) of|full|complete)|all(?: of)?(?: the)?"
_A_VERB = rf"(?:milk|water|pick|light|plant) (?:an?|the|some|it|them|up|cows?|{NUMBER})"


def stack_of(names: Names) -> int:
    return int(items.STACK[rules.ITEM[rules.members(names[0])[0]]])


def take_noun(words: Words, lookup: Lookup) -> tuple[str, Names]:
    """The longest run of words that names something, and what it names."""
    for length in range(_LONGEST_NOUN, 0, -1):
        noun = words.ahead(" ".join(["[a-z]+"] * length))
        if noun and (names := lookup(noun)):
            words.at += len(noun) + 1
            return noun, names
    return "", ()


def _set_of_gear(words: Words, loosely: bool) -> list[Thing]:
    """As in "a full set of iron armor". Bare "stone tools" may be any two, so that is a set only if read `loosely`."""
    whole = words.take(_A_SET) or loosely
    words.take("the|your")
    material = words.need(_MATERIAL)
    kind = words.need("armor|tools")
    require(whole or kind == "armor")
    words.take("set")
    names = [
        items_named(f"{material} {part}") for part in (nouns.TOOL_KINDS if kind == "tools" else nouns.ARMOUR_KINDS)
    ]
    require(all(names))
    return [Thing(name, noun=kind, article="a", counted=True) for name in names]


def _every_kind(words: Words) -> list[Thing]:
    """As in "one of every kind of sapling". The kinds are those that this world has."""
    words.need(
        "(?:one of )?(?:(?:every|each) (?:kind|type|sort)|all (?:the )?(?:kinds|types)) of|one of (?:every|each)"
    )
    noun, names = take_noun(words, items_named)
    require(noun.removesuffix("s") in _IN_KINDS)
    kinds = [item for name in names for item in rules.members(name) if item in obtainable()]
    return [Thing((item,), noun=spoken(item), article="a", counted=True) for item in kinds]


def _pronoun(goal: Context, lookup: Lookup) -> list[Thing]:
    words = goal.words
    n = take_count(words)
    things = goal.latest or _given(goal)
    # In "we need torches, make 16", the count stands for them.
    is_bare_count = n > 1 and (words.ended or words.ahead("[.!]|please|pls")) and not any(t.counted for t in things)
    pronoun = "of (?:them|it|those)" if n else "them all|all of (?:them|it)|them|it|those|one"
    word = "" if is_bare_count else words.need(pronoun)
    is_a_suit = all(thing.noun == "armor" for thing in things) and word != "one"
    require(things and (len(things) == 1 or (not n and ("them" in word or is_a_suit))))
    # A chicken that was killed is not the meat of that name.
    require(all(thing.noun and (lookup is nouns.mobs_named) == _is_mob(thing) for thing in things))
    if lookup is items_named:
        require(all(items_named(spoken(name)) == (name,) for thing in things for name in thing.names[:1]))
    elif lookup is not nouns.mobs_named:
        require(all(lookup(thing.noun) for thing in things))
    return [
        replace(thing, n=n or thing.n, counted=thing.counted or n > 0, article="it", more=False) for thing in things
    ]


def _given(goal: Context) -> list[Thing]:
    return [Thing((item,), n, spoken(item), counted=True) for item, n in goal.start.items.items()]


def _is_mob(thing: Thing) -> bool:
    return thing.noun == "mob"


def _all_but(words: Words, lookup: Lookup, noun: str, names: Names) -> Names:
    """As in "logs, but not oak" or "an animal other than a cow"."""
    words.need("(?:, )?(?:but not|except for|except|other than)")
    require(lookup in (items_named, nouns.mobs_named) and noun not in ("iron", "gold"))
    words.take("an?")
    _, left_out = take_noun(words, lambda other: lookup(f"{other} {noun}") or lookup(other))
    require(left_out and among(left_out, names) and not words.ahead("(?:, )?(?:or|and|nor)|,"))
    return tuple(sorted(members_of(names) - members_of(left_out)))


def _noun_phrase(goal: Context, lookup: Lookup) -> Thing:
    words = goal.words
    exact = bool(words.take("exactly"))
    words.take(f"at least|a total of|a minimum of|like(?= (?:{NUMBER}) )")
    start = words.at
    halved = words.take("half(?= a stack )|a half(?= stack )")
    n = take_count(words) or int(bool(halved or words.take("another")))
    if not n:
        words.take("some|any|the|your|a bit of")
    article = words.since(start)
    more = bool(words.take("more|extra|additional")) or article == "another"
    words.take("single|new|nearby|nearest|closest|full(?= stacks? )")
    unit = words.take("(?:stack|pair|piece|block|unit)s? of|stacks?|x").split(" ")[0].removesuffix("s")
    require(n or not (unit or exact))
    noun, names = take_noun(words, lookup)
    require(names)
    # A "block of coal" is an item of its own.
    if unit == "block" and not nouns.are_cubes(names):
        noun = f"{noun} block"
        names = lookup(noun)
        require(names)
    if ending := words.take("blocks?"):
        require(nouns.are_cubes(names) or names == ("cactus",))
    if unit == "stack":
        require(lookup is not nouns.mobs_named and items_named(noun))
        n *= stack_of(items_named(noun))
    elif unit == "pair" and not noun.endswith(_NO_PLURAL):
        n *= 2
    if exact:
        words.take("(?:, )?(?:and )?no more(?: (?:, )?(?:and )?no less)?")
    names = words.attempt(lambda: _all_but(words, lookup, noun, names)) or names
    plural = (ending or noun).endswith("s") and not noun.endswith(_NO_PLURAL)
    thing = Thing(names, max(n // 2 if halved else n, 1), noun, article, n > 0, plural, exact, more)
    return _as_named_before(goal, thing) if article in _DEFINITE else thing


def _as_named_before(goal: Context, thing: Thing) -> Thing:
    """ "The logs" are those that were asked for or given. If there were none, it would mean all that there are."""
    for earlier in reversed([*_given(goal), *(one for ask in goal.asks for one in ask.things)]):
        if overlap(earlier.names, thing.names):
            names = earlier.names if among(earlier.names, thing.names) else thing.names
            n = 1 if earlier.plural and not thing.plural else earlier.n
            return replace(thing, names=names, n=n, counted=earlier.counted, article="it")
    require(not thing.plural, "it does not say how many")
    return thing


def take_things(goal: Context, lookup: Lookup = items_named, loosely: bool = False) -> list[Thing]:
    """One phrase, which may stand for several things."""
    words = goal.words
    found = words.attempt(lambda: _set_of_gear(words, loosely)) if lookup("iron axe") else None
    found = found or (words.attempt(lambda: _every_kind(words)) if lookup is items_named else None)
    found = found or words.attempt(lambda: [_noun_phrase(goal, lookup)])
    return found or _pronoun(goal, lookup)


def need_thing(goal: Context, lookup: Lookup = items_named) -> Thing:
    things = take_things(goal, lookup)
    require(len(things) == 1)
    return things[0]


def _beside(before: Thing, thing: Thing) -> Thing:
    """A noun with no article may share words with the one before, as in "iron helmet and boots"."""
    first = before.noun.split(" ")[0]
    both = items_named(f"{before.noun} {thing.noun.split()[-1]}")
    require(not (both and " " in thing.noun and both != thing.names), "one noun may serve both")
    if thing.article:
        return thing
    require(before.n == 1, "the count may be of each, or of all")
    shared = items_named(f"{first} {thing.noun}")
    if shared and thing.names in nouns.KINDS.values():
        return replace(thing, names=shared, noun=f"{first} {thing.noun}")
    require(not shared or first == before.noun, "one word may describe both")
    require(not both or " " in thing.noun, "one noun may serve both")
    return thing


def take_list(
    goal: Context, lookup: Lookup = items_named, fits: Callable[[Thing], bool] = bool, loosely: bool = False
) -> tuple[list[Thing], bool]:
    """Things parted by commas, "and" or "or", up to one that does not fit, and whether any one will do."""
    words = goal.words
    joints: list[str] = []

    def another() -> list[Thing]:
        joint = words.need("(?:, )?(?:and also|and|or|plus|as well as)|,")
        require(not words.ahead(_A_VERB))
        found = take_things(goal, lookup, loosely)
        require(all(map(fits, found)) and not words.ahead("nearby"))
        joints.append(joint.removeprefix(", "))
        return found

    one_of = words.take("(?:any one|any|one) of(?: the following| these)?(?: :)?(?= (?:\\S+ )+or )")
    words.take("either|both")
    things = take_things(goal, lookup, loosely)
    require(all(map(fits, things)))
    while found := words.attempt(another):
        things += [_beside(things[-1], found[0]), *found[1:]]
    require("or" in joints or not one_of)
    if "or" in joints:
        require(set(joints) <= {"or", ","} and len(things) == len(joints) + 1, '"and" and "or" are mixed')
    return things, "or" in joints


def for_each(goal: Context, ask: Callable[[Thing], Ask], lookup: Lookup = items_named) -> list[Ask]:
    """What a verb asks of each thing in the list that comes next."""
    things, any_one = take_list(goal, lookup)
    asks = [ask(thing) for thing in things]
    return [either(asks)] if any_one else asks
