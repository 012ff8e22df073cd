"""Killing, hitting, shearing, milking and penning mobs."""

from dataclasses import replace

from hewer.core import rules
from hewer.core.sources import SOURCES
from hewer.envs.tasks.conditions.arguments import members_of
from hewer.envs.tasks.goals.meaning import Ask, Context, Data, Thing, either, joined
from hewer.envs.tasks.goals.noun_phrases import for_each, need_thing
from hewer.envs.tasks.goals.nouns import MEAT_OF, among, mobs_named, overlap
from hewer.envs.tasks.goals.verbs.get import to_hold
from hewer.envs.tasks.goals.verbs.table import verb
from hewer.envs.tasks.goals.words import require

KILL = "kill|slay|hunt down|hunt for|hunt|defeat|combat|fight off|fight|slaughter|butcher|take down|eliminate|beat"
KILL += "|murder|vanquish|finish off"
_A_PEN = "(?:an?|the) (?:fenced in |fenced |fence |animal )?(?:pen|enclosure|corral|paddock)"
_OF_FENCES = "(?:with|using|(?:made )?(?:out of|of|from)) fences|(?:in|with) a fence"
_SMALLEST_PEN = 4
_ALWAYS_DROPPED = (*MEAT_OF.values(), "white_wool")


def about(mob: Thing, condition: Data) -> Ask:
    return Ask(condition, [replace(mob, noun="mob")], monsters=among(mob.names, rules.HOSTILES))


def _deed(kind: str, mob: Thing, **more: str) -> Ask:
    arguments = {"mob": list(mob.names), **mob.times(), **more}
    if kind != "killed" and arguments["n"] > 1:
        arguments["distinct"] = True
    return replace(about(mob, {kind: arguments}), work=(kind, arguments))


def require_sure_spoils(deeds: list[Ask], spoils: list[Ask]) -> None:
    """ "Kill 1 cow for leather" may be done after one cow that dropped none, or only once there is leather."""
    kills = [mob for ask in deeds if "killed" in ask.condition for mob in ask.things]
    if any(mob.counted and mob.article not in ("a", "an", "it") for mob in kills):
        for thing in (thing for ask in spoils for thing in ask.things):
            require(thing.counted or overlap(thing.names, _ALWAYS_DROPPED), "so many kills may not give that")


def _with_spoils(goal: Context, asks: list[Ask]) -> list[Ask]:
    """As in "kill a cow for its leather"."""

    def spoils() -> list[Ask]:
        goal.words.need("for (?:its|their)|for|and (?:collect|get|take|pick up|gather) (?:its|their)")
        thing = need_thing(goal)
        mobs = members_of(tuple(name for ask in asks for mob in ask.things for name in mob.names))
        drops = tuple(way.item for way in SOURCES if way.what in mobs and way.item in thing.names)
        require(drops)
        return [replace(to_hold(goal, replace(thing, names=drops), True), work=None)]

    wanted = goal.words.attempt(spoils) or []
    require_sure_spoils(asks, wanted)
    if wanted and len(asks) == 1 and asks[0].work and asks[0].things and not asks[0].things[0].counted:
        asks[0].work[1]["n"] = 1  # in "hunt pigs for meat", the plural only names their kind
    return asks + wanted


@verb(KILL)
def _kill(goal: Context, word: str) -> list[Ask]:
    asks = for_each(goal, lambda mob: _deed("killed", mob), mobs_named)
    if [(mob.names, mob.times()["n"]) for ask in asks for mob in ask.things] == [(("creeper",), 1)]:
        # One that blows up is no kill of the player's.
        goal.words.take("(?:without (?:letting )?it|before it(?: can)?) (?:blow(?:s|ing)? up|explod(?:es?|ing))")
    return _with_spoils(goal, asks)


@verb("hit|strike|punch|shoot")
def _hit(goal: Context, word: str) -> list[Ask]:
    mob = need_thing(goal, mobs_named)
    if word == "shoot":
        return [replace(_deed("hit", mob, using="bow"), monsters=not goal.holding(("bow",)) or about(mob, {}).monsters)]
    return [_deed("hit", mob, using="air") if word == "punch" else _deed("hit", mob)]


@verb("shear|milk")
def _tend(goal: Context, word: str) -> list[Ask]:
    mob = need_thing(goal, mobs_named)
    kind, tool = ("sheep", "shears") if word == "shear" else ("cow", "bucket")
    require(mob.names == (kind,))
    return _with_spoils(goal, [replace(_deed("used", mob, using=tool), uses=(tool,) if word == "milk" else ())])


def _shut_in(mob: Thing, walls: Data, roofed: bool = False) -> list[Ask]:
    """The player must be by, and have built something, since a mob may fall into a hollow by itself."""
    require(len(mob.names) == 1 and not mob.exact and mob.times()["n"] <= 64)
    enclosed = {"who": mob.names[0], "n": mob.times()["n"], "roofed": roofed, "corners": False}
    near = {"mob": mob.names[0], "within": 12}
    ask = about(mob, joined("all", [{"placed": walls}, {"enclosed": enclosed}, {"near": near}]))
    return [replace(ask, passing=True, uses=("fence", "planks", "log"))]


@verb("fence in|pen in|pen up|pen|corral|trap|enclose|capture|cage|put|lead|herd|lure")
def _pen(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    mob = need_thing(goal, mobs_named)
    if word not in ("put", "lead", "herd", "lure") and words.take("(?:in|inside) an? (?:hut|house|box|room)"):
        return _shut_in(mob, {"n": _SMALLEST_PEN}, roofed=True)
    penned = words.take(f"(?:in|into|inside) (?:{_A_PEN})")
    require(penned or word not in ("put", "lead", "herd", "lure"))
    fenced = words.take(_OF_FENCES) or word == "fence in" or "fence" in penned
    return _shut_in(mob, {"n": _SMALLEST_PEN} | ({"block": "fence"} if fenced else {}))


@verb("build|make|construct|put up|put")
def _build_a_pen(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    pen = words.need(f"{_A_PEN}|a (?:wooden )?fence")
    around = words.take("around")
    if not around:
        words.need("and (?:put|trap|keep|lead|get|herd|lure)|with")
    mob = need_thing(goal, mobs_named)
    alike = mob.names == ("animal",) and words.take("of the same (?:kind|type|species)")
    require(around or words.take("(?:in|into|inside) it|inside"))
    require(overlap(mob.names, rules.ANIMALS) or around)
    walls = {"n": _SMALLEST_PEN} | ({"block": "fence"} if "fence" in pen else {})
    if alike:
        return [either([ask for kind in rules.ANIMALS for ask in _shut_in(replace(mob, names=(kind,)), walls)])]
    return _shut_in(mob, walls)
