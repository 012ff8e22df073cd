"""What is done with an item: placing, wearing, eating, dropping, storing and using it."""

from dataclasses import replace

from hewer.core import blocks, rules
from hewer.core.sources import needs_monsters, obtainable
from hewer.envs.tasks.conditions.arguments import members_of
from hewer.envs.tasks.goals import nouns
from hewer.envs.tasks.goals.meaning import Ask, Context, Data, Thing, joined
from hewer.envs.tasks.goals.noun_phrases import for_each, need_thing, stack_of
from hewer.envs.tasks.goals.nouns import among, blocks_named, overlap
from hewer.envs.tasks.goals.recipes import used_in
from hewer.envs.tasks.goals.verbs.table import verb
from hewer.envs.tasks.goals.words import require

_WORN = (*nouns.ARMOUR, "shield")
_A_CHEST = "(?:an?|the|your|our|my|that) (?:nearby |nearest )?chest"
_NEAR_HOME = "(?:around|near|at|by) (?:the |your |our |my )?(?:home|base|spawn|camp)"
_HOME_GROUND: Data = {"from": ["~-8", "~-8", "~-8"], "to": ["~8", "~8", "~8"]}
_USES: dict[str, Data] = {
    "crafting_table": {"crafted": {"item": list(nouns.MADE_AT_A_TABLE)}},
    "furnace": {"smelted": {}},
    "white_bed": {"slept": {}},
    "torch": {"placed": {"block": "torch"}},
}


def needing(goal: Context, thing: Thing, condition: Data) -> Ask:
    """An ask that takes some items, which the player must first get."""
    is_held = goal.holding(thing.names) > 0
    require(is_held or overlap(thing.names, obtainable()), f"this world has no {thing.noun} to be found")
    monsters = not is_held and all(map(needs_monsters, thing.names))
    return Ask(condition, [thing], uses=(*thing.names, *used_in(thing.names)), monsters=monsters)


def _placing(goal: Context, thing: Thing, where: Data) -> Ask:
    is_block = all(item in blocks.BLOCK for item in members_of(thing.names))
    require(is_block and not overlap(thing.names, nouns.CROP_OF))
    return needing(goal, thing, {"placed": {"block": list(thing.names), **thing.times(), **where}})


def _side_by_side(placing: Ask, other: Thing) -> Ask:
    """Two blocks on one level that touch, if only at a corner."""
    (thing,) = placing.things
    require(thing.times()["n"] == other.times()["n"] == 1 and not overlap(thing.names, other.names))
    require(among(other.names, nouns.STATIONS))
    legend = {"a": list(thing.names), "b": list(other.names)}
    ways = [{"matches": {"layers": [rows], "legend": legend, "turn": True}} for rows in (["ab"], ["a?", "?b"])]
    condition = {"all": [placing.condition, {"any": ways}]}
    return replace(placing, condition=condition, uses=(*placing.uses, *other.names))


@verb("place down|place|put down|put up|set down|set up|lay down|put|set")
def _place(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    asks = for_each(goal, lambda thing: _placing(goal, thing, {}))
    told_where = words.take("down on the ground|down|on the (?:ground|floor)|somewhere|anywhere|nearby")
    if words.take("on (?:an?|the) wall"):
        require(len(asks) == 1 and asks[0].things and asks[0].things[0].names in (("torch",), ("ladder",)))
        return [_placing(goal, asks[0].things[0], {"block": ["wall_torch"]} if "torch" in asks[0].uses else {})]
    if words.take("next to|beside"):
        require(len(asks) == 1 and asks[0].things)
        return [_side_by_side(asks[0], need_thing(goal))]
    if words.take(_NEAR_HOME):
        require(all(ask.things for ask in asks))
        return [_placing(goal, ask.things[0], _HOME_GROUND) for ask in asks]
    require(told_where or word not in ("put", "set"))
    return asks


@verb("place down|place|put down")
def _place_any(goal: Context, word: str) -> list[Ask]:
    thing = need_thing(goal, lambda noun: ("block",) if noun in ("block", "blocks") else ())
    return [Ask({"placed": thing.times()})]


@verb("build|erect")
def _build_a_fixture(goal: Context, word: str) -> list[Ask]:
    thing = need_thing(goal)
    require(among(thing.names, ("fence",)) and thing.article == "a")
    return [_placing(goal, thing, {})]


@verb("(?:light|start|make|set) a fire")
def _light_a_fire(goal: Context, word: str) -> list[Ask]:
    return [Ask({"used": {"using": "flint_and_steel"}}, uses=("flint_and_steel",))]


@verb("decorate the (?:ground|area) with")
def _decorate(goal: Context, word: str) -> list[Ask]:
    return for_each(goal, lambda thing: _placing(goal, thing, {}))


@verb("(?:make|create) (?:some )?obsidian (?:by (?:pouring|putting|placing)|with) water (?:on|onto|over) (?:the )?lava")
def _quench_lava(goal: Context, word: str) -> list[Ask]:
    """The terrain has no obsidian of its own."""
    steps = [{"used": {"using": "water_bucket"}}, {"near": {"block": "obsidian", "within": 10}}]
    return [Ask({"in_order": steps}, uses=("bucket", "water_bucket"), passing=True)]


@verb("light up|light|illuminate")
def _light(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    place = words.need("(?:the|this|your|our|my) (?:area|surroundings|place|base|home|camp)")
    words.take("up")
    words.need("with|using|by placing")
    torches = need_thing(goal)
    require(torches.names == ("torch",))
    return [_placing(goal, torches, _HOME_GROUND if place.endswith(("base", "home", "camp")) else {})]


@verb("pour out|pour|empty|place")
def _pour(goal: Context, word: str) -> list[Ask]:
    thing = need_thing(goal)
    require(among(thing.names, ("water_bucket", "lava_bucket")) and thing.n == 1)
    goal.words.take("on the ground")
    return [needing(goal, thing, {"used": {"using": list(thing.names)}})]


def _has_opened_a_chest(goal: Context) -> bool:
    return bool(goal.asks) and goal.asks[-1].condition == {"used": {"block": "chest"}}


@verb("equip|wear|put on|don|put|wield|hold|switch to|select|take out")
def _equip(goal: Context, word: str) -> list[Ask]:
    def one(thing: Thing) -> Ask:
        require(thing.n == 1)
        if thing.names == ("shield",) and in_hand and word in ("hold", "wield"):
            either_hand = [{"in_hand": ["shield"]}, *([] if "main" in in_hand else [{"wears": ["shield"]}])]
            return replace(needing(goal, thing, joined("any", either_hand)), passing=True)
        if among(thing.names, _WORN) and word in ("equip", "wear", "put on", "don", "put"):
            return replace(needing(goal, thing, {"wears": list(thing.names)}), uses=used_in(thing.names))
        require(word in ("equip", "wield", "hold", "switch to", "select", "take out"))
        require(in_hand or among(thing.names, nouns.TOOLS) or word not in ("hold", "take out"))
        require(not overlap(thing.names, _WORN))
        ask = needing(goal, thing, {"in_hand": list(thing.names)})
        return replace(ask, uses=used_in(thing.names), passing=True)

    words = goal.words
    require(word != "take out" or not _has_opened_a_chest(goal))
    hand = "in (?:your |the )?(?:main )?hand"
    in_hand = words.ahead(f"(?:[a-z0-9]+ ){{1,4}}{hand}")
    asks = for_each(goal, one)
    require(sum(ask.passing for ask in asks) <= 1, "a hand holds one thing")
    if word == "put":
        words.need("on")
    elif asks[-1].passing:
        words.take(hand)
    elif asks[-1].condition == {"wears": ["shield"]}:
        words.take("in (?:your |the )?off ?hand")
    return asks


@verb("eat|consume|drink|munch on|snack on")
def _eat(goal: Context, word: str) -> list[Ask]:
    def one(thing: Thing) -> Ask:
        require(among(thing.names, (*rules.FOOD, "milk_bucket")))
        # To eat "chicken" is to eat it either way, unless the words say raw.
        if thing.article != "it" and "raw" not in thing.noun and among(thing.names, nouns.MEAT_OF.values()):
            thing = replace(thing, names=(*thing.names, rules.SMELTING[thing.names[0]]))
        return needing(goal, thing, {"ate": {"item": list(thing.names), **thing.times()}})

    asks = [Ask({"ate": {}}, uses=nouns.FOOD)] if goal.words.take("something|anything") else for_each(goal, one)
    goal.words.take("to (?:restore|refill|satisfy) (?:your |some )?hunger")
    return asks


def _moved(goal: Context, kind: str) -> list[Ask]:
    """Items that leave the inventory. "The dirt", said of those, is all of it."""
    is_all = goal.words.take("all (?:of )?(?:your|the)|all(?! of )")

    def one(thing: Thing) -> Ask:
        items = list(thing.names)
        if not (
            is_all or (thing.article in ("the", "your") and stack_of(thing.names) > 1 and blocks_named(thing.noun))
        ):
            return needing(goal, thing, {kind: {"item": items, **thing.times()}})
        require(not thing.counted)
        moved = {kind: {"item": items, "n": 1 if goal.asks else max(goal.holding(thing.names), 1)}}
        return needing(goal, thing, {"all": [moved, {"holds": {"item": items, "at_most": 0}}]})

    return for_each(goal, one)


@verb("drop|throw away|throw out|toss out|toss|discard|throw")
def _drop(goal: Context, word: str) -> list[Ask]:
    asks = [Ask({"dropped": {}})] if goal.words.take("(?:an|any|one) item|something") else _moved(goal, "dropped")
    told_where = goal.words.take("away|on the (?:ground|floor)|(?:from|out of) (?:your|the) inventory")
    require(told_where or word != "throw")
    return asks


@verb("store|deposit|put away|put|stash|place|keep")
def _store(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    asks = _moved(goal, "deposited")
    if not words.take(f"(?:away )?(?:in|into|inside) (?:{_A_CHEST})"):
        words.need("(?:in|into|inside) it|inside")
        require([thing.names for thing in goal.latest] == [("chest",)])
    return [replace(ask, uses=(*ask.uses, "chest")) for ask in asks]


@verb("take out|take|withdraw|retrieve|get|grab|fetch|collect")
def _withdraw(goal: Context, word: str) -> list[Ask]:
    asks = for_each(goal, lambda thing: Ask({"withdrew": {"item": list(thing.names), **thing.times()}}, [thing]))
    if not goal.words.take(f"(?:from|out of) (?:{_A_CHEST})"):  # as in "open the chest and take out a diamond"
        require(_has_opened_a_chest(goal))
        require(goal.words.take("(?:from|out of) it|out") or word in ("take out", "withdraw"))
    require(not any("deposited" in ask.condition for ask in goal.asks), "taking back what was stored is not counted")
    return asks


@verb("open|close|shut")
def _open(goal: Context, word: str) -> list[Ask]:
    thing = need_thing(goal)
    require(thing.n == 1 and not thing.plural)
    if word == "open" and thing.names in (("chest",), ("furnace",)):
        return [Ask({"used": {"block": thing.names[0]}}, [thing], uses=thing.names)]
    require(among(thing.names, ("door", "oak_fence_gate", "oak_trapdoor")))
    state = f"{'closed' if word == 'open' else 'open'}_{thing.names[0]}"
    return [Ask({"used": {"block": state}}, [thing], uses=thing.names)]


def any_use_of(tools: tuple[str, ...]) -> Data:
    """Digging, striking or working with a tool."""
    kinds = ["hit"] if tools == ("bow",) else ["mined", "hit"]
    if overlap(tools, (*nouns.KINDS["hoe"], "shears")):
        kinds.append("used")
    return joined("any", [{kind: {"using": list(tools)}} for kind in kinds])


@verb("use")
def _use(goal: Context, word: str) -> list[Ask]:
    thing = need_thing(goal)
    require(thing.n == 1)
    names = list(thing.names)
    if among(names, nouns.TOOLS):
        return [replace(needing(goal, thing, any_use_of(thing.names)), uses=used_in(thing.names))]
    if among(names, nouns.ARMOUR):
        return [replace(needing(goal, thing, {"wears": names}), uses=used_in(thing.names))]
    if among(names, ("bucket", "water_bucket", "lava_bucket", "flint_and_steel", "bone_meal")):
        return [needing(goal, thing, {"used": {"using": names}})]
    require(len(names) == 1 and names[0] in _USES)
    return [needing(goal, thing, _USES[names[0]])]
