"""Tilling, planting, growing and harvesting."""

from dataclasses import replace

from hewer.core.sources import needs_monsters
from hewer.envs.tasks.conditions.arguments import Names
from hewer.envs.tasks.goals.meaning import Ask, Context, Thing
from hewer.envs.tasks.goals.noun_phrases import for_each, need_thing
from hewer.envs.tasks.goals.nouns import CROP_OF, KINDS, among, items_named
from hewer.envs.tasks.goals.verbs.get import to_get
from hewer.envs.tasks.goals.verbs.handle import needing
from hewer.envs.tasks.goals.verbs.table import verb
from hewer.envs.tasks.goals.words import require

_SOIL = ("dirt", "grass_block")
_PLANTS = ("sapling", "sugar_cane", "cactus", "dandelion", "poppy")
_FIELDS = {"from": ["~-40", "~-12", "~-40"], "to": ["~40", "~12", "~40"]}


def _soil(noun: str) -> Names:
    known = ("dirt", "soil", "ground", "land", "grass", "farmland", "block", "blocks")
    return _SOIL if noun in known or noun.removeprefix("blocks of ") in known else ()


def _tilling(soil: Thing) -> list[Ask]:
    arguments = {"block": list(_SOIL), "using": list(KINDS["hoe"]), **soil.times()}
    return [Ask({"used": arguments}, work=("used", arguments))]


@verb("till|hoe|plow|plough")
def _till(goal: Context, word: str) -> list[Ask]:
    return _tilling(need_thing(goal, _soil))


@verb("make|create|prepare")
def _make_farmland(goal: Context, word: str) -> list[Ask]:
    return _tilling(need_thing(goal, lambda noun: _SOIL if noun == "farmland" else ()))


def _planted(noun: str) -> Names:
    return items_named(noun.replace("tree", "sapling") if noun.endswith(("tree", "trees")) else noun)


@verb("plant|sow|replant")
def _plant(goal: Context, word: str) -> list[Ask]:
    def one(thing: Thing) -> Ask:
        require(among(thing.names, (*CROP_OF, *_PLANTS)))
        crops = tuple(CROP_OF.get(name, name) for name in thing.names)
        seeds = replace(thing, names=("wheat_seeds",)) if crops == ("wheat",) else thing
        ask = needing(goal, seeds, {"placed": {"block": list(crops), **thing.times()}})
        is_crop = among(thing.names, CROP_OF)
        return replace(
            ask, things=[replace(thing, names=("wheat",))] if crops == ("wheat",) else [thing], passing=is_crop
        )

    asks = for_each(goal, one, _planted)
    goal.words.take("(?:on|in) (?:the |some )?(?:farmland|tilled soil|soil|ground)")
    return asks


def _crop(noun: str) -> Names:
    names = items_named(noun.removeprefix("ripe ").removeprefix("mature ").removeprefix("fully grown "))
    return names if among(names, ("wheat", "carrot", "potato")) else ()


@verb("harvest|reap|farm|(?:grow|plant) and harvest")
def _harvest(goal: Context, word: str) -> list[Ask]:
    def one(thing: Thing) -> Ask:
        require(_crop(thing.names[0]))
        if thing.noun.startswith(("ripe", "mature", "fully")):  # it is the plants that are ripe
            ripe = {"block": [f"ripe_{CROP_OF[thing.names[0]]}"], **thing.times()}
            return Ask({"mined": ripe}, [thing], monsters=needs_monsters(thing.names[0]))
        return to_get(goal, thing, "harvest")

    asks = for_each(goal, one, _crop)
    goal.words.take("(?:when|once) (?:it is|it's|they are|they're) (?:ripe|ready|grown|fully grown)")
    return asks


@verb("use|apply|put")
def _fertilise(goal: Context, word: str) -> list[Ask]:
    meal = need_thing(goal)
    require(meal.names == ("bone_meal",) and meal.n == 1)
    goal.words.need("on|to")
    plant = need_thing(goal, lambda noun: tuple(CROP_OF) if noun in ("crop", "crops") else items_named(noun))
    require(among(plant.names, (*CROP_OF, "sapling")) and plant.n == 1)
    goal.words.take(
        "to (?:help it grow|speed (?:it up|up its growth))" + ("" if "sapling" in plant.noun else "|to make it grow")
    )
    growing = list(dict.fromkeys(CROP_OF.get(name, name) for name in plant.names))
    return [needing(goal, meal, {"used": {"block": growing, "using": "bone_meal"}})]


@verb("grow")
def _grow(goal: Context, word: str) -> list[Ask]:
    thing = need_thing(goal, _crop)
    require(_crop(thing.names[0]))
    goal.words.take("from (?:wheat )?seeds?" if thing.names == ("wheat",) else "from seed")
    ripe = {"block": f"ripe_{CROP_OF[thing.names[0]]}", "n": thing.n}
    seeds = replace(thing, names=("wheat_seeds",)) if thing.names == ("wheat",) else thing
    return [replace(needing(goal, seeds, {"any": [{"mined": ripe}, {"count": ripe | _FIELDS}]}), things=[thing])]
