"""Getting, mining and chopping."""

from dataclasses import replace

from hewer.core import rules
from hewer.core.errors import HewerError, whole
from hewer.core.sources import NATURAL, SOURCES, Source, best_source, needs_monsters, obtainable
from hewer.envs.tasks.conditions.arguments import Names, members_of
from hewer.envs.tasks.goals import nouns
from hewer.envs.tasks.goals.meaning import AT_HOME, Ask, Context, Data, Thing
from hewer.envs.tasks.goals.noun_phrases import for_each, need_thing
from hewer.envs.tasks.goals.nouns import among, blocks_named, items_named
from hewer.envs.tasks.goals.recipes import used_in
from hewer.envs.tasks.goals.verbs.table import verb
from hewer.envs.tasks.goals.words import require
from hewer.envs.tasks.obtain import most_carried

HOME = (
    "(?:back )?(?:to (?:the |your |our |my )?(?:home base|home|base|camp|spawn point|spawn|starting point|start)"
    "|to where you (?:started|began|spawned)|to (?:me|us)|home|here)|back"
)
_GATHER = "collect|gather up|gather|harvest|stock up on|pick|amass|accumulate|stockpile"
_GET = "get hold of|get|obtain|acquire|fetch|grab|procure|pick up|end up with|hunt for|snag"
_NEED = "(?:i|we|you)(?: need| want|'d like| would like|'ll need| will need| could use)|need"
_SHORTEST_TRUNK = 4


def _ways(names: Names, how: str) -> list[Source]:
    return [way for way in SOURCES if way.how == how and way.item in members_of(names)]


def _work_for(thing: Thing) -> tuple[str, Data] | None:
    """The least digging or hunting that gives an item."""
    best = best_source(rules.members(thing.names[0])[0])
    if not best or best.how not in ("mine", "hunt"):
        return None
    ways = _ways(thing.names, best.how)
    sources = list(dict.fromkeys(way.what for way in ways))
    if best.how == "hunt":
        return "killed", {"mob": sources}
    return "mined", {"block": sources, "n": thing.n if all(0.8 < way.gives <= 1 for way in ways) else 1}


def to_hold(goal: Context, thing: Thing, anew: bool) -> Ask:
    """Ask for items to be held. With `anew`, those that the player starts with do not count.

    Raises:
        HewerError: If the world has no way to get them, or an inventory has no room.
    """
    names = tuple(name for name in thing.names if not obtainable().isdisjoint(rules.members(name)))
    if not names:
        raise HewerError(f"{thing.names[0]} cannot be obtained in survival in this world")
    count = thing.count(goal.holding(names) if anew or thing.more else 0)
    whole(f"the count of {names[0]}", thing.n, 1, most_carried(names[0]))
    humblest = min(names, key=lambda name: (needs_monsters(name), name not in nouns.MEAT_OF.values()))
    return Ask(
        {"holds": {"item": list(names), **count}},
        [thing],
        keeps=names,
        uses=used_in(names),
        work=_work_for(thing),
        wanted={humblest: count["n"]},
        monsters=needs_monsters(humblest),
    )


def to_mine(thing: Thing) -> Ask:
    """Ask for blocks to be dug, whatever they drop. Only those of the terrain count."""
    names = thing.names
    require(nouns.overlap(names, (*NATURAL, "obsidian")), "the terrain has no such block")
    arguments = {"block": list(names), **thing.times()}
    drops = [way for way in SOURCES if way.how == "mine" and way.what in names and way.gives == 1]
    ask = Ask({"mined": arguments}, work=("mined", arguments))
    if len(names) == len(drops) == 1 and "shears" not in drops[0].tools:
        ask.things = [replace(thing, names=(drops[0].item,))]
        ask.wanted = {drops[0].item: arguments["n"]}
    return ask


def _breaks_into_another(thing: Thing) -> bool:
    return among(thing.names, NATURAL) and not _ways(thing.names, "mine")


def to_get(goal: Context, thing: Thing, word: str) -> Ask:
    gathers = word.startswith(("collect", "gather", "harvest", "pick", "stock", "amass", "accum")) and word != "pick up"
    require(thing.noun != "chickens" and not (thing.noun == "chicken" and thing.article in ("", "a", "the")))
    if thing.names == ("stone",):
        # Task lists that say "obtain" mean the smelted item, and players mean what mining gives.
        require(word not in ("obtain", "acquire", "have"), "it may mean stone or cobblestone")
        thing = replace(thing, names=("cobblestone", "stone"))
    elif _breaks_into_another(thing):
        require(gathers or among(thing.names, nouns.ORES), "that block drops something else")
        return to_mine(thing)
    ask = to_hold(goal, thing, gathers)
    if word == "harvest" and among(thing.names, ("carrot", "potato")):
        ask.proof = {"mined": {"block": f"ripe_{nouns.CROP_OF[thing.names[0]]}"}}
    return ask


def going_home() -> Ask:
    return Ask(AT_HOME, wanted={}, passing=True, home=True)


@verb(f"{_GET}|{_GATHER}|{_NEED}")
def _get(goal: Context, word: str) -> list[Ask]:
    for_me = goal.words.take("me|us|yourself")
    asks = for_each(goal, lambda thing: to_get(goal, thing, word))
    return [*asks, going_home()] if word == "fetch" and for_me in ("me", "us") else asks


@verb("have|own|hold|carry|possess")
def _have(goal: Context, word: str) -> list[Ask]:
    def one(thing: Thing) -> Ask:
        # To have an apple may be to eat it, and to hold a torch may be to have it in hand.
        is_one = thing.article in ("", "a", "an", "some", "the", "your", "it")
        is_plain = word in ("own", "possess") or goal.words.ahead("in (?:your|the) inventory")
        require(is_plain or not is_one or (word == "have" and not nouns.overlap(thing.names, rules.FOOD)))
        return to_get(goal, thing, "have")

    asks = for_each(goal, one)
    return [*asks, going_home()] if goal.words.take("at home") else asks


@verb("bring|carry|take|deliver|return")
def _bring(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    if words.take("it all|them all|it|them|everything"):
        words.need(HOME)
        # Only the latest step's items are followed home.
        require(sum(any(ask.keeps for ask in step) for step in goal.steps) == 1, "it is not clear what to bring")
        return [going_home()]
    told_where = word == "bring" and words.take("(?:me|us) back|me|us|home|back")
    asks = for_each(goal, lambda thing: to_get(goal, thing, "get"))
    require(words.take(HOME) or told_where)
    if all(thing.article == "it" for ask in asks for thing in ask.things) and goal.latest:
        require(all(nouns.overlap(ask.keeps, (name for one in goal.latest for name in one.names)) for ask in asks))
        return [going_home()]
    return [*asks, going_home()]


def _dug(noun: str) -> Names:
    return () if "tree" in noun else items_named(noun) or blocks_named(noun)


@verb("mine for|mine out|mine|dig up|dig out|dig for|dig|quarry|excavate")
def _mine(goal: Context, word: str) -> list[Ask]:
    def one(thing: Thing) -> Ask:
        if thing.noun in ("iron", "gold"):
            thing = replace(thing, names=thing.names[:1])
        by_hand = [way for way in _ways(thing.names, "mine") if "shears" not in way.tools]
        is_item = by_hand or (among(thing.names, ("log",)) and len(thing.names) == 1)
        return to_hold(goal, thing, True) if is_item and thing.names != nouns.ORES else to_mine(thing)

    goal.words.take("me|us")
    return for_each(goal, one, _dug)


@verb("break|destroy|punch|smash|remove|clear|cut|mow")
def _break(goal: Context, word: str) -> list[Ask]:
    def one(thing: Thing) -> Ask:
        require("tree" not in thing.noun and (thing.article != "the" or goal.words.ahead("to (?:get|obtain|collect)")))
        require(word not in ("cut", "mow") or among(thing.names, ("grass", "fern", "leaves")))
        require(word not in ("clear", "remove") or thing.counted)
        return to_mine(thing)

    return for_each(goal, one, blocks_named)


@verb("mine|dig|break|destroy")
def _break_any(goal: Context, word: str) -> list[Ask]:
    thing = need_thing(goal, lambda noun: ("block",) if noun in ("block", "blocks") else ())
    require(thing.counted and (word != "dig" or thing.n == 1), "it may be a depth")
    arguments = thing.count()
    return [Ask({"mined": arguments}, work=("mined", arguments))]


@verb("chop down|chop up|chop|cut down|cut|fell|punch|break|mine|harvest")
def _chop(goal: Context, word: str) -> list[Ask]:
    def one(thing: Thing) -> Ask:
        if "tree" not in thing.noun:
            require(word.startswith(("chop", "cut")) and among(thing.names, ("log", "sugar_cane", "cactus")))
            return to_hold(goal, thing, True)
        require(thing.n == 1, "trees cannot be counted, though logs can")
        felled = word.endswith("down") or word == "fell" or goal.words.take("down")
        logs = replace(thing, n=_SHORTEST_TRUNK if felled else 1, counted=True, exact=False)
        return replace(to_mine(logs), things=[Thing(thing.names, noun="log")], wanted={thing.names[0]: logs.n})

    goal.words.take("me|us")
    return for_each(goal, one, blocks_named)


@verb("scoop up|scoop")
def _scoop(goal: Context, word: str) -> list[Ask]:
    fluid = need_thing(goal)
    require(among(fluid.names, ("water_bucket", "lava_bucket")))
    return [to_hold(goal, fluid, True)]


@verb("fill up|fill")
def _fill(goal: Context, word: str) -> list[Ask]:
    buckets = need_thing(goal)
    require(buckets.names == ("bucket",))
    fluid = goal.words.need("(?:up )?with (?:water|lava|milk)").split()[-1]
    ask = to_hold(goal, replace(buckets, names=(f"{fluid}_bucket",)), True)
    return [replace(ask, uses=("bucket",))]
