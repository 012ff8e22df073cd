"""One clause: a verb, its objects, and the phrases after them."""

from dataclasses import replace

from hewer.core.sources import SOURCES
from hewer.envs.tasks.goals import chat, nouns, verbs
from hewer.envs.tasks.goals.instruments import Means, do_with, forbid, take_means, take_source
from hewer.envs.tasks.goals.limits import take_kinds, take_limit
from hewer.envs.tasks.goals.meaning import Ask, Context
from hewer.envs.tasks.goals.noun_phrases import for_each, need_thing, take_noun
from hewer.envs.tasks.goals.nouns import among, items_named, overlap
from hewer.envs.tasks.goals.numbers import need_place
from hewer.envs.tasks.goals.recipes import used_in
from hewer.envs.tasks.goals.start import take_start
from hewer.envs.tasks.goals.verbs.table import read_verb, uninflect, verbs_ahead
from hewer.envs.tasks.goals.words import require

_USE_ON = {"shears": "shear", "bucket": "milk"}
_DEEP = (*nouns.ORES, "diamond", "coal", "redstone", "lapis_lazuli", "emerald", "iron_ingot", "gold_ingot")


def _means_first(goal: Context) -> Means:
    """As in "use a shovel to dig", "with a sword, kill" and "use shears on a sheep"."""
    words = goal.words
    word = words.need("use|using|with")
    means = take_means(goal)
    if word != "use":
        words.take(",")
    elif not words.take("to"):
        words.need("on")
        require(len(means.things) == 1)
        names = means.things[0].names
        words.put_back("till" if among(names, nouns.KINDS["hoe"]) else _USE_ON.get(names[0], "?"))
    require(verbs_ahead(words))
    return means


def _shared_object(goal: Context) -> list[Ask]:
    """ "Craft and place a chest" is "craft a chest and place it"."""
    words = goal.words
    first = words.need("[a-z]+(?= and )")
    words.need("and")
    ahead = verbs_ahead(words)
    require(ahead)
    second = ahead[0][0]
    kills = verbs.mobs.KILL.split("|")
    if first in verbs.go.FIND.split("|") or (first in (*kills, "attack") and second in kills):
        return read_verb(goal)
    if first in ("mine", "chop", "dig", "break") and second in ("collect", "gather"):
        words.need(second)
        words.put_back(first)
        return read_verb(goal)
    words.need(second)
    words.put_back(first)
    asks = read_verb(goal)
    words.put_back(f"and {second} them")
    return asks


def _bare_noun(goal: Context) -> list[Ask]:
    """A goal that is only its items, such as "8 torches"."""
    require(not goal.asks)
    asks = for_each(goal, lambda thing: verbs.get.to_get(goal, thing, "get"))
    require(asks[0].things and (asks[0].things[0].counted or " " in asks[0].things[0].noun))
    return asks


def _without_tools(goal: Context, asks: list[Ask]) -> bool:
    goal.words.need("without using|without|with no|using no")
    tools = take_kinds(goal.words, items_named)
    require(among(tools, nouns.TOOLS) and all(ask.work for ask in asks))
    forbid(goal, asks, tools)
    return True


def _in_a_cell(goal: Context, asks: list[Ask]) -> bool:
    """As in "place a torch at 3 64 5", or "put 5 dirt in the chest at 3 64 5"."""
    goal.words.need("at")
    place = need_place(goal.words)
    require("y" in place)
    for ask in asks:
        ((kind, deed),) = ask.condition.items()
        is_one_block = kind == "placed" and len(asks) == 1 and deed["n"] == 1 and deed.keys() <= {"block", "n"}
        require(is_one_block or (kind in ("deposited", "withdrew") and "pos" not in deed))
        ask.condition = {kind: deed | {"pos": [place[axis] for axis in "xyz"]}}
    return True


def _for_later(goal: Context, asks: list[Ask]) -> bool:
    """As in "get 3 wool so that we can make a bed". With counts stated and others to do it, that is only a reason."""
    words = goal.words
    words.need("so (?:that )?(?:i|we) can|(?:, )?(?:because|since|as) i (?:want|need) to")
    words.need("make|craft|build")
    product = need_thing(goal)
    require(all(ask.keeps and ask.things and ask.things[0].counted for ask in asks))
    return all(overlap(ask.keeps, used_in(product.names)) for ask in asks)


def _is_a_listed_task(goal: Context, asks: list[Ask]) -> bool:
    """MineDojo's "obtain ... with", "combat ... with" and "hunt ... in the plains with" name the starting gear."""
    verb = asks[0].verb
    return not goal.asks and (verb in ("obtain", "combat") or (verb == "hunt" and bool(goal.start.biome)))


def _take_phrase(goal: Context, asks: list[Ask], number: int) -> bool:
    words = goal.words
    if words.take(chat.CLOSING) or take_start(goal) or words.attempt(lambda: _without_tools(goal, asks)):
        return True
    if words.attempt(lambda: take_source(goal, asks)) or words.attempt(lambda: _in_a_cell(goal, asks)):
        return True
    if words.ahead("without|within|in|before|by|while"):
        words.take("while(?= (?:staying|taking) )")
        if limit := take_limit(goal):
            limit.clause = number
            goal.limits.append(limit)
            return True
    if words.take("(?:that |which )?(?:it drops|they drop|it dropped|they dropped)"):
        deeds = [ask.work[1] for ask in goal.asks[-1:] if ask.work and ask.work[0] != "used"]
        sources = [name for deed in deeds for name in deed.get("mob") or deed.get("block") or ()]
        drops = [way.item for way in SOURCES if overlap(sources, (way.what,))]
        require(all(overlap(ask.keeps, drops) for ask in asks))
        return True
    if words.attempt(lambda: _for_later(goal, asks)):
        return True
    if words.take("by hand|bare ?hand(?:ed)?|unarmed"):
        do_with(goal, asks, Means([], True))
        return True
    if words.take("underground"):  # where else ore would be
        require(all(ask.things and among(ask.things[0].names, _DEEP) for ask in asks))
        return True
    is_outfit = words.ahead("with") and _is_a_listed_task(goal, asks)
    if means := words.attempt(lambda: words.need("(?:, )?using|with") and take_means(goal)):
        means.is_outfit = bool(is_outfit) and not means.only
        do_with(goal, asks, means)
        return True
    return False


def _purpose(goal: Context, asks: list[Ask]) -> list[Ask]:
    """As in "mine stone to get cobblestone". Any other purpose may or may not be part of the goal."""
    goal.words.need("to(?= (?:get|obtain|collect|gather) )")
    require(all(ask.work for ask in asks))
    spoils = read_verb(goal)
    verbs.mobs.require_sure_spoils(asks, spoils)
    return spoils


def _until_held(goal: Context) -> list[Ask]:
    """In "chop trees until you have 64 logs", the work has no count of its own. It must be what gives the item."""
    words = goal.words
    if words.take("keep"):
        uninflect(words)
    words.need(f"mine|dig|chop down|chop|cut down|cut|break|punch|collect|gather|{verbs.mobs.KILL}")
    _, sources = take_noun(words, lambda noun: nouns.mobs_named(noun) or nouns.blocks_named(noun))
    words.need("(?:until|till) you(?:'ve got| have got| have| get| hold)")
    thing = need_thing(goal)
    ways = [way for way in SOURCES if way.how in ("mine", "hunt") and overlap(thing.names, (way.item,))]
    givers = [way.what for way in ways]
    require(ways and (not sources or overlap(sources, givers)))
    if sources and not among(givers, sources):
        names = tuple(dict.fromkeys(way.item for way in ways if overlap(sources, (way.what,))))
        thing = replace(thing, names=names)
    ask = verbs.get.to_get(goal, thing, "get")
    ask.monsters = ask.monsters or overlap(sources, ("monster",))
    return [ask]


def read_clause(goal: Context) -> list[Ask]:
    """Read a clause. It is left to the caller to add what it asks to the goal."""
    words = goal.words
    number = max((ask.clause for ask in goal.asks), default=0) + 1
    means = words.attempt(lambda: _means_first(goal))
    words.take(chat.GO_AND)
    asks = words.attempt(lambda: _until_held(goal)) or words.attempt(lambda: read_verb(goal))
    asks = asks or words.attempt(lambda: _shared_object(goal))
    asks = asks or words.attempt(lambda: _bare_noun(goal)) or read_verb(goal)
    if means:
        do_with(goal, asks, means)
    while _take_phrase(goal, asks, number):
        pass
    asks += words.attempt(lambda: _purpose(goal, asks)) or []
    while _take_phrase(goal, asks, number):
        pass
    for ask in asks:
        ask.clause = number
    return asks
