"""The goals that the rule planner is set when it makes lessons, and those that are kept from it."""

import random
from typing import Any

from hewer.core.names import spoken
from hewer.envs.tasks.goals.numbers import NUMBER_WORDS

HELD_OUT_COUNTS = (7, 11, 13, 19, 23)
HELD_OUT: tuple[tuple[str, str, int, bool], ...] = (
    # A wording that no lesson has, with an item that no lesson asks for or makes...
    ("I could really use 5 gravel.", "gravel", 5, False),
    ("Rustle up 2 mutton for supper.", "mutton", 2, False),
    ("Knock together a wooden shovel.", "wooden_shovel", 1, False),
    ("A wooden hoe is what we lack; see to it and report back at home.", "wooden_hoe", 1, True),
    ("Fashion yourself a stone axe.", "stone_axe", 1, False),
    ("Arm yourself with an iron sword.", "iron_sword", 1, False),
    ("Kit yourself out with iron boots.", "iron_boots", 1, False),
    ("The kitchen is short of 4 bowls.", "bowl", 4, False),
    ("See whether you can come by some shears.", "shears", 1, False),
    ("Dinner tonight will be 1 cooked porkchop.", "cooked_porkchop", 1, False),
    # ...or with a count that no lesson's goal names.
    ("Stock up on 13 logs.", "log", 13, False),
    ("Round up 19 dirt and carry it home.", "dirt", 19, True),
    ("The builders are waiting for 23 cobblestone.", "cobblestone", 23, False),
    ("Scoop up eleven sand.", "sand", 11, False),
    ("Don't stop until there are 7 coal in your bag.", "coal", 7, False),
    ("Whittle 19 sticks.", "stick", 19, False),
    ("Saw 23 planks, and afterwards make your way home.", "planks", 23, True),
    ("It is dark in here: 11 torches would help.", "torch", 11, False),
    ("Put in an order for 7 iron ingots and fill it yourself.", "iron_ingot", 7, False),
    ("Turn out 13 ladders.", "ladder", 13, False),
)
"""The text, the item and count that the judge checks, and whether it wants the player home."""
HELD_OUT_ITEMS = frozenset(item for _, item, n, _ in HELD_OUT if n not in HELD_OUT_COUNTS)

# Items, their verbs, the most that is asked for, and the weight of each item.
_KINDS: tuple[tuple[str, str, int, float], ...] = (
    ("log", "chop|cut|chop down|collect|gather", 40, 4),
    ("dirt sand", "dig|dig up|collect|gather|mine", 32, 2),
    ("cobblestone", "mine|collect|gather|dig", 32, 3),
    ("coal iron_ore", "mine|collect|find|dig up", 12, 2.5),
    ("oak_log wheat_seeds poppy dandelion granite sugar_cane oak_sapling", "collect|gather|find", 4, 0.6),
    ("beef porkchop chicken white_wool leather feather", "collect|hunt for|gather", 3, 0.7),
    ("planks stick torch", "craft|make", 32, 2.2),
    ("ladder cobblestone_slab oak_door oak_fence sandstone", "craft|make|build", 12, 0.9),
    ("crafting_table chest furnace", "craft|make|build", 2, 1.8),
    ("wooden_pickaxe stone_pickaxe iron_pickaxe", "craft|make|build|create", 1, 4),
    ("wooden_axe wooden_sword stone_sword stone_shovel", "craft|make|build|create", 2, 1.6),
    ("iron_axe iron_shovel iron_hoe bucket shield", "craft|make|forge", 1, 1.2),
    ("iron_helmet iron_chestplate water_bucket white_bed oak_boat leather_boots", "craft|make", 1, 0.5),
    ("iron_ingot", "smelt|make", 10, 2.5),
    ("glass charcoal stone", "smelt|make", 6, 0.8),
    ("cooked_beef cooked_chicken", "cook|make", 3, 0.9),
    ("diamond gold_ore", "mine|find", 1, 0.4),
)
ITEMS = {item: kind for kind in _KINDS for item in kind[0].split()}
_RARER_KINDS: tuple[tuple[str, str, int, float], ...] = (
    ("andesite diorite birch_log spruce_log", "collect|haul|heap up", 24, 1),
    ("clay_ball flint fern snowball cactus birch_sapling redstone", "collect|track down|pick up", 4, 1),
    ("oak_slab oak_trapdoor oak_planks birch_planks stone_bricks iron_nugget paper", "craft|assemble|prepare", 24, 1),
    ("stone_hoe iron_leggings iron_block coal_block oak_fence_gate flint_and_steel", "craft|construct|cobble up", 1, 1),
    ("birch_door spruce_fence sugar golden_shovel golden_sword golden_hoe", "craft|manufacture|whip up", 1, 1),
    ("smooth_stone brick gold_ingot", "smelt|bake|fire", 4, 1),
)
_RARER = {item: kind for kind in _RARER_KINDS for item in kind[0].split()}
_ANY_VERB = "get|obtain|acquire|fetch|get me|go and get|bring me|get hold of|grab|procure|produce|supply|secure"
FRAMES = (
    *["{verb} {thing}"] * 6,
    "please {verb} {thing}",
    "{verb} {thing}, please",
    "can you {verb} {thing}",
    "your task is to {verb} {thing}",
    "I need {thing}",
    "we want {thing}",
    "I'd like {thing}",
    "you should have {thing}",
    "{thing}",
    "{thing}, now",
    "try to {verb} {thing}",
    "time to {verb} {thing}",
    "{verb} {thing} for me",
    "{verb} {thing} for the village",
    "end up with {thing}",
    "we are out of supplies, so {verb} {thing}",
    "today's job: {thing}",
    "let's have {thing}",
    "{thing} would be nice",
    "the chief has asked for {thing}",
    "make sure that you hold {thing}",
    "{verb} {thing} as fast as you can",
    "hey, how about {thing}",
    "my house needs {thing}",
)
_HOMEWARD = (
    ", then come home",
    ", then return home",
    " and come back",
    " and bring it home",
    ", then go home",
    " and head home",
    ". Then return to base",
    " and come back home",
    ", then get back here",
    " and take it home",
    " and return",
    ". After that, walk home",
    " and meet me at home",
)
_MASS = "dirt sand cobblestone coal iron_ore granite sugar_cane beef chicken wool leather glass charcoal stone gold_ore"
_NICKNAMES = {"log": "wood", "cobblestone": "cobble", "white_wool": "wool", "white_bed": "bed", "oak_boat": "boat"}
_PLURALS = {"torch": "torches", "poppy": "poppies"}
_IN_WORDS = {n: word for word, n in NUMBER_WORDS.items()} | {12: "a dozen"}


def _thing(item: str, n: int, rng: random.Random) -> str:
    name = spoken(_NICKNAMES[item] if item in _NICKNAMES and rng.random() < 0.3 else item)
    mass = item.removeprefix("cooked_").removeprefix("white_") in _MASS.split() or name == "wood" or name[-1] == "s"
    name = name.title() if rng.random() < 0.05 else name
    if n == 1:
        return f"{rng.choice(['1', 'one', *['some' if mass else 'an' if name[0] in 'aeiou' else 'a'] * 4])} {name}"
    count = _IN_WORDS[n] if n in _IN_WORDS and rng.random() < 0.2 else n
    return f"{count} {name if mass else _PLURALS.get(name.lower(), name + 's')}"


def _wish(rng: random.Random, among: dict[str, tuple[str, str, int, float]] = ITEMS) -> tuple[str, int]:
    (item,) = rng.choices(list(among), [kind[3] for kind in among.values()])
    counts = [n for n in range(1, among[item][2] + 1) if n not in HELD_OUT_COUNTS]
    return item, rng.choices(counts, [3 if n == 1 and len(counts) == 2 else n**-0.4 for n in counts])[0]


def _worded(items: dict[str, int], home: bool, rng: random.Random) -> str:
    verbs = (ITEMS | _RARER)[next(iter(items))][1] if rng.random() < 0.55 else _ANY_VERB
    thing = " and ".join(_thing(item, n, rng) for item, n in items.items())
    text = rng.choice(FRAMES).format(verb=rng.choice(verbs.split("|")), thing=thing)
    text += rng.choice(_HOMEWARD) if home else ""
    return text if rng.random() < 0.4 else text[0].upper() + text[1:] + rng.choice("....!")


def draw_task(rng: random.Random) -> tuple[str, dict[str, Any]]:
    """A task's name and settings."""
    chance = rng.random()
    mobs = rng.random() < 0.15
    if chance < 0.05:
        logs = rng.choice((32, 32, 32, 16, 24, 8))
        radius = rng.choice((128, 128, 64, 32))
        return "Harvest", {"logs": logs, "protect_radius": radius, "mobs": mobs}
    if chance < 0.08:
        return "Navigate", {}
    if chance < 0.085:
        return "Survive", {"max_ticks": 26_000}
    if chance < 0.13:
        return "Obtain", {"item": "iron_pickaxe", "mobs": rng.random() < 0.6, "time": rng.choice((0, 0, 11_500))}
    item, n = _wish(rng)
    if chance < 0.25:
        return "Obtain", {"item": item, "count": n, "mobs": mobs}
    items = {item: n} | dict([_wish(rng)] if rng.random() < 0.08 else [])
    home = rng.random() < 0.3
    return "Goal", {"goal": _worded(items, home, rng), "items": items, "return_home": home, "mobs": mobs and not home}


def draw_varied_task(rng: random.Random) -> tuple[str, dict[str, Any]]:
    """Many items, each seldom, so that the way to learn them is to read the goal."""
    chance = rng.random()
    if chance < 0.12:
        return draw_task(rng)
    items = dict([_wish(rng, _RARER if chance < 0.6 else ITEMS)])
    home = rng.random() < 0.35
    return "Goal", {"goal": _worded(items, home, rng), "items": items, "return_home": home, "max_ticks": 7000}
