"""Finding things, and going to places, heights and distances."""

from dataclasses import replace

from hewer.core.rules import HEIGHT
from hewer.envs.tasks.goals import nouns
from hewer.envs.tasks.goals.chat import ROAM
from hewer.envs.tasks.goals.meaning import Ask, Context, Data, Thing, joined
from hewer.envs.tasks.goals.noun_phrases import for_each
from hewer.envs.tasks.goals.nouns import among, biomes_named, blocks_named, items_named, mobs_named, overlap
from hewer.envs.tasks.goals.numbers import BLOCKS, need_count, need_integer, need_place
from hewer.envs.tasks.goals.verbs.get import HOME, going_home, to_get
from hewer.envs.tasks.goals.verbs.mobs import about
from hewer.envs.tasks.goals.verbs.table import verb
from hewer.envs.tasks.goals.words import require

FIND = "find|locate|look for|search for|discover|track down"
_GO = "go|walk|run|travel|head|move|navigate|hurry|make your way|get|wander|explore"
_UNTIL = f"{ROAM} (?:(?:until|till) you (?:find|reach|get to|come to|come across)|to find|for|looking for|in search of)"
_REACH = (
    f"(?:{_GO}) (?:over |up )?(?:to|into|near|next to|close to)|reach|visit|approach|enter|stand (?:next to|near|in)"
)
_LEVEL = "(?:an? |the )?(?:y (?:level|coordinate)|y|level|layer|height|altitude|elevation)(?: of| =| :)?"
_HEADINGS = {"north": (2, -1), "south": (2, 1), "west": (0, -1), "east": (0, 1)}
_FROM_HOME = "from (?:the |your |our )?(?:home|here|base|spawn point|spawn|starting point|start|where you start(?:ed)?)"
_BEDROCK = 5


def _be(condition: Data) -> Ask:
    return Ask(condition, passing=True)


def _require_at_home(goal: Context) -> None:
    """A distance can be measured only from where the player starts."""
    require(not goal.asks or goal.asks[-1].home, "it is not known where that is measured from")


@verb(f"{_GO}|come|return")
def _go_home(goal: Context, word: str) -> list[Ask]:
    require(goal.words.take(HOME) or word == "return")
    require(goal.asks, "the player starts at home")
    return [going_home()]


def _near_block(goal: Context, thing: Thing) -> Ask:
    require(thing.n == 1)
    is_own = any(overlap(thing.names, (*ask.keeps, *ask.uses)) for ask in goal.asks)
    require(not is_own or among(thing.names, ("log",)), "a block that the player placed is not found")
    names = list(thing.names)
    if among(names, nouns.ORES):  # nearness ignores the rock between, so it must be close
        return replace(
            _be({"any": [{"near": {"block": names, "within": 2}}, {"mined": {"block": names}}]}), things=[thing]
        )
    return replace(_be({"near": {"block": names, "within": 3}}), things=[thing])


@verb(f"{_UNTIL}|{_REACH}|{FIND}")
def _find_block(goal: Context, word: str) -> list[Ask]:
    def one(thing: Thing) -> Ask:
        is_finding = word in FIND.split("|")
        stands = blocks_named(thing.noun) and thing.noun not in ("wood", "cobblestone", "wool", "logs")
        if stands and (thing.n == 1 or not is_finding):
            require(not word.endswith(("into", "enter", " in")))
            return _near_block(goal, replace(thing, names=blocks_named(thing.noun)))
        require(is_finding and items_named(thing.noun) and not mobs_named(thing.noun) and thing.noun != "boat")
        return to_get(goal, thing, "get")

    goal.words.take("me|us")
    asks = for_each(goal, one, lambda noun: items_named(noun) or blocks_named(noun))
    goal.words.take("(?:(?<=water )|(?<=lava ))source")
    return asks


@verb(f"{_UNTIL}|{_REACH}|{FIND}")
def _find_mob(goal: Context, word: str) -> list[Ask]:
    def one(mob: Thing) -> Ask:
        require(mob.n == 1, "mobs that are found cannot be counted")
        return replace(about(mob, {"near": {"mob": list(mob.names), "within": 4, "approached": True}}), passing=True)

    goal.words.take("me|us")
    return for_each(goal, one, mobs_named)


@verb(f"{_UNTIL}|{_REACH}|{FIND}")
def _find_biome(goal: Context, word: str) -> list[Ask]:
    def one(biome: Thing) -> Ask:
        require(biome.n == 1)
        return _be({"biome": list(biome.names)})

    # The plural of "the plains" is no count.
    goal.words.take("the(?= (?:plains|mountains|woods|extreme) )")
    return for_each(goal, one, biomes_named)


@verb("go swimming|go for a swim|swim|(?:get|go|jump) (?:in|into) the water|(?:go|dive|swim) under ?water")
def _swim(goal: Context, word: str) -> list[Ask]:
    return [_be({"in_water": {"submerged": "under" in word}})]


@verb(_REACH)
def _go_to_coordinates(goal: Context, word: str) -> list[Ask]:
    place = need_place(goal.words)
    pos = [place["x"] + 0.5, place.get("y", 64), place["z"] + 0.5]
    return [_be({"at": {"pos": pos, "within": 2, "flat": "y" not in place}})]


def _height(y: int, down: bool) -> Data:
    require(0 < y < HEIGHT, f"this world's y runs from 0 to {HEIGHT - 1}")
    return {"height": {"at_most": y} if down else {"n": y}}


@verb(f"{_GO}|dig|mine|tunnel|descend|climb|ascend|reach|pillar|tower")
def _go_to_level(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    way = words.take("down|up") or {"descend": "down", "ascend": "up", "climb": "up"}.get(word, "")
    beyond = words.take("(?:to )?(?:below|under|above|over)").removeprefix("to ")
    require(beyond or words.take("to|until you (?:reach|hit)") or word == "reach")
    if not beyond and words.take("(?:the )?bedrock(?: level| layer)?"):
        return [_be(_height(_BEDROCK, True))]
    words.need(_LEVEL)
    y = need_integer(words) + {"below": -1, "under": -1, "above": 1, "over": 1}.get(beyond, 0)
    side = beyond or words.take("or (?:lower|below|less|deeper|higher|above|more)").removeprefix("or ") or way
    require(side or not goal.asks, "it does not say whether that is up or down")
    down = side in ("down", "below", "under", "lower", "less", "deeper") if side else y < goal.level
    return [_be(_height(y, down))]


@verb(f"{_GO}|dig|mine|tunnel|descend|climb|ascend|pillar|tower")
def _go_up_or_down(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    ways = "(?:straight )?(?:downwards?|upwards?|down|up)"
    way = words.take(ways)
    if word == "dig":  # a hole may be dug from its edge, unless the player is to be shut in it
        words.take(r"a hole(?= (?:\S+ ){1,3}deep (?:, )?and (?:\S+ ){1,3}(?:above|over) your? )")
    words.take("at least|by|for")
    n = need_count(words)
    require(words.take(BLOCKS) or way)
    require(f"{word} {way}" != "dig up", "it may be a height, or blocks to dig up")
    way = way or words.take(f"{ways}|deep|underground|high") or {"descend": "down", "ascend": "up"}.get(word, "")
    require(way)
    _require_at_home(goal)
    down = "up" not in way and way != "high"
    parts = [_height(goal.level - n if down else goal.level + n, down)]
    if word in ("dig", "mine", "tunnel"):
        parts.append({"mined": {"n": n}})
    elif word in ("pillar", "tower"):
        parts.append({"placed": {"n": n}})
    if "straight" in way:
        parts.append({"at": {"pos": "home", "within": 2, "flat": True}})
    return [_be(joined("all", parts))]


@verb(_GO)
def _go_a_distance(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    headings = f"(?:to the |due )?(?:{'|'.join(_HEADINGS)})"
    heading = words.take(headings)
    words.take("for")
    words.take("at least")
    n = need_count(words)
    words.need(BLOCKS)
    require(n <= 10_000, "that is too far")
    heading = heading or words.take(headings)
    away = words.take("away|in any direction")
    if not words.take(_FROM_HOME):
        require(away or heading or word != "get")
        _require_at_home(goal)
    if not heading:
        return [_be({"away": {"beyond": n, "flat": True}})]
    axis, sign = _HEADINGS[heading.split()[-1]]
    stray = max(n // 2, 2)
    near, far = [f"~{-stray}", 0, f"~{-stray}"], [f"~{stray}", HEIGHT - 1, f"~{stray}"]
    near[axis], far[axis] = f"~{sign * n}", f"~{sign * (n + 100)}"
    return [_be({"inside": {"from": near, "to": far}})]
