"""Phrases about means: "with a stone sword", "using only your hands", "without an axe", "from cows"."""

from dataclasses import dataclass

from hewer.core.sources import SOURCES
from hewer.envs.tasks.conditions.arguments import Names
from hewer.envs.tasks.goals import nouns
from hewer.envs.tasks.goals.limits import take_kinds
from hewer.envs.tasks.goals.meaning import Ask, Context, Limit, Thing, joined
from hewer.envs.tasks.goals.noun_phrases import take_list
from hewer.envs.tasks.goals.nouns import among, overlap
from hewer.envs.tasks.goals.start import give, supplies_named
from hewer.envs.tasks.goals.words import require

HANDS = "(?:your |my )?(?:bare ?hands?|hands?|fists?)"
_GROUND = ("dirt", "sand", "gravel", "clay_ball", "snowball")
_GEAR = (*nouns.TOOLS, *nouns.ARMOUR, "shield", "arrow", "bucket", "flint_and_steel", "furnace", "crafting_table")


@dataclass
class Means:
    """What something is to be done with. With no things, it is to be done by hand."""

    things: list[Thing]
    only: bool = False
    is_outfit: bool = False
    """Whether the things are only what the player starts with, and need not be used."""


def _is_gear(thing: Thing) -> bool:
    """In "get logs with an axe and 5 dirt", the dirt is not to be given."""
    return among(thing.names, _GEAR) or thing.noun in ("fuel", "food", "torches")


def take_means(goal: Context) -> Means:
    """What follows "with", "using" or "use"."""
    words = goal.words
    only = bool(words.take("only|just|nothing but"))
    if words.take(HANDS):
        words.take("only")
        return Means([], True)
    things, any_one = take_list(goal, supplies_named, _is_gear, loosely=True)
    require(not any_one)
    return Means(things, only or bool(words.take("only")))


def forbid(goal: Context, asks: list[Ask], tools: Names) -> None:
    """Rule some tools out of the digging or fighting that a clause asks for."""
    for ask in asks:
        require(ask.work and ask.work[0] != "used")
        assert ask.work
        kind, arguments = ask.work
        subject = {key: arguments[key] for key in ("block", "mob") if key in arguments}
        goal.limits.append(Limit({"mined" if kind == "mined" else "hit": {**subject, "using": list(tools)}}))


def _insist_on(ask: Ask, tool: Names) -> None:
    assert ask.work
    kind, arguments = ask.work
    if tool == ("shears",) and ask.keeps == ("white_wool",):
        kind, arguments = "used", {"mob": "sheep"}
    usual = arguments.get("using", tool)
    require(overlap(tool, [usual] if isinstance(usual, str) else usual))
    deed = {kind: {**arguments, "using": list(tool)}}
    ask.condition = deed if kind in ask.condition else joined("all", [ask.condition, deed])
    ask.wanted = None


def do_with(goal: Context, asks: list[Ask], means: Means) -> None:
    """Gear that the first clause names is given at the start. A single tool must also be used."""
    asks = [ask for ask in asks if not ask.home]
    things = means.things
    if not things:
        ways = [way for way in SOURCES for ask in asks if overlap(ask.keeps, (way.item,)) and way.how == "mine"]
        require(not ways or not all(way.tools for way in ways), "that drops nothing without a tool")
        forbid(goal, asks, nouns.TOOLS)
        return
    if any(ask.made for ask in asks):
        stations = [name for thing in things for name in thing.names]
        require(among(stations, nouns.STATIONS) and all(overlap(stations, ask.uses) for ask in asks))
        return
    tools = [thing for thing in things if thing.names != ("arrow",)]
    is_one_tool = len(tools) == 1 and among(tools[0].names, nouns.TOOLS)
    worked = [ask for ask in asks if ask.work] if is_one_tool and not means.is_outfit else []
    require(worked or not means.only or not goal.asks)
    require(not is_one_tool or not any("any" in ask.condition for ask in asks))
    if means.only and worked:
        forbid(goal, worked, tuple(tool for tool in nouns.TOOLS if tool not in tools[0].names))
    for ask in worked:
        _insist_on(ask, tools[0].names)
    if goal.asks:
        require(worked or all(thing.article == "it" for thing in things))
        return
    if [thing.names for thing in things] == [("bow",)]:
        things = [*things, Thing(("arrow",))]
    for thing in things:
        if not overlap(thing.names, goal.start.items):
            give(goal, thing)


def take_source(goal: Context, asks: list[Ask]) -> bool:
    """As in "leather from cows" or "wood by punching trees". It must be where the item comes from."""
    words = goal.words
    way = words.need("from|by (?:killing|hunting|shearing|mining|breaking|punching|chopping down|chopping|digging)")
    (ask, *others) = asks
    require(not others and ask.keeps and not ask.made)
    if way in ("from", "by digging") and among(ask.keeps, _GROUND) and words.take("the ground"):
        return True
    mobs = words.attempt(lambda: take_kinds(words, nouns.mobs_named))
    sources = mobs or take_kinds(words, nouns.blocks_named)
    require(bool(mobs) == way.endswith(("killing", "hunting", "shearing")) or way == "from")
    givers = {source.what for source in SOURCES if source.how != "craft" and overlap(ask.keeps, (source.item,))}
    require(overlap(sources, givers) and (way != "by shearing" or sources == ("sheep",)))
    if way == "by shearing":
        ask.proof = {"used": {"mob": "sheep", "using": "shears"}}
    elif not mobs:
        ask.proof = {"mined": {"block": list(sources)}}
    elif way != "from" or not among(givers, sources):
        ask.proof = {"killed": {"mob": list(sources)}}
    ask.monsters = ask.monsters or among(sources, ("monster",))
    return True
