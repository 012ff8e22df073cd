"""Fighting: choose or make the right kit, then clear dens of monsters without losing the animals shut in with them."""

from collections.abc import Sequence
from typing import Any

from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import Arena
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts.dens import NIGHT, Den, build_den, build_perch, light_up
from hewer.envs.suite.parts.plan_steps import Step, at_cell, stand_in
from hewer.envs.suite.words import listed, place

TESTS = "both"
LEVELS = (
    "Take a weapon from a chest, and kill one monster with it.",
    "Choose three things from an armoury, and kill three monsters of mixed kinds.",
    "Clear two dens, each with the one sword that its doorway calls for, and keep an animal alive.",
    "Make swords, armour and a bow from scarce materials, clear three dens that hold animals too, and shoot a creeper.",
)

_FLOORS = ("stone_bricks", "smooth_stone", "terracotta", "mossy_cobblestone")
_ANIMALS = ("cow", "pig", "sheep")
_WEAPONS = ("stone_sword", "iron_sword", "diamond_sword", "iron_axe")
_SWORDS = {
    "wooden_sword": ("oak_planks", "oak_planks"),
    "stone_sword": ("cobblestone", "cobblestone"),
    "iron_sword": ("iron_block", "iron_ingot"),
    "golden_sword": ("gold_block", "gold_ingot"),
    "diamond_sword": ("diamond_block", "diamond"),
}
"""The block over a door that calls for each sword, and what the sword is made from."""
_MIXES = (("zombie", "zombie", "skeleton"), ("zombie", "spider", "skeleton"), ("zombie", "zombie", "spider"))
_PAIRS = (("zombie", "zombie"), ("zombie", "skeleton"), ("zombie", "spider"))
_WARDS = (
    "The blocks over a den's door show which sword must kill the monsters in it: "
    + listed(f"{spoken(block)} for {spoken(sword)}" for sword, (block, _) in _SWORDS.items())
    + ". You lose if you kill one of them with anything else"
)


def _killed(monster: int, weapons: Sequence[str]) -> dict[str, Any]:
    return {"killed": {"id": monster, "using": list(weapons)}}


def _killed_otherwise(monster: int, weapons: Sequence[str]) -> dict[str, Any]:
    return {"all": [{"killed": {"id": monster}}, {"not": _killed(monster, weapons)}]}


def _take(chest: Cell, item: str, n: int = 1) -> Step:
    return at_cell("withdraw", chest, item=item, n=n)


def _equip(item: str) -> Step:
    return {"option": "equip", "item": item}


def _clear(den: Den) -> list[Step]:
    """Break the door down, fight what shows, and go in for the rest. A reflex may make any of the kills first."""
    nearest = [{"option": "attack", "target": "monster", "may_fail": True}] * len(den.monsters)
    strays = [{"option": "attack", "id": monster, "may_fail": True} for monster in den.monsters]
    entry = [at_cell("dig", den.door, may_fail=True), *nearest]
    return [*entry, stand_in(den.middle) | {"may_fail": True}, *nearest, *strays]


def _clear_in_turn(dens: Sequence[tuple[Den, Sequence[str]]], chest: Cell) -> list[Step]:
    """Carry only the sword that each den calls for, so that no reflex can strike with another."""
    steps = []
    for den, (sword,) in dens:
        steps += [_take(chest, sword), *_clear(den), at_cell("deposit", chest, item=sword, n=1)]
    return steps


def _puzzle(
    arena: Arena,
    goal: str,
    max_ticks: int,
    dens: Sequence[tuple[Den, Sequence[str]]],
    plan: list[Step],
    rules: Sequence[dict[str, Any]] = (),
    to_shoot: Sequence[int] = (),
) -> Puzzle:
    """The task of clearing each den with one of its weapons, with every animal alive."""
    light_up(arena)
    kills = [(monster, weapons) for den, weapons in dens for monster in den.monsters]
    # A monster that a skeleton's stray arrow has killed is dead all the same, but a creeper that has burst is not shot.
    dead = [{"died": {"id": monster}} for monster, _ in kills]
    shot = [_killed(monster, ["bow"]) for monster in to_shoot]
    deaths = [{"died": {"id": den.animal}} for den, _ in dens if den.animal]
    definition = {
        "goal": goal,
        "max_ticks": max_ticks,
        "time": NIGHT,
        "start": arena.start({"cooked_beef": 4}),
        "success": {"all": [*dead, *shot]},
        "never": {"any": [*(_killed_otherwise(*kill) for kill in kills), *deaths, *rules]},
    }
    return Puzzle(definition, {"plan": plan})


def _duel(draw: Draw) -> Puzzle:
    monster, weapon = draw.combination(("zombie", "skeleton", "spider"), _WEAPONS)
    arena = Arena(draw, 19, draw.choice(_FLOORS))
    den = build_den(arena, [monster])
    chest = arena.chest(arena.free_cell(near=3, far=8), {weapon: 1})
    arm = f"the {spoken(weapon)} from the chest at {place(chest)}"
    foe = f"the {monster} behind the door at {place(den.door)}"
    order = draw.wording(
        f"Take {arm}. Then kill {foe} with it.",
        f"Kill {foe}, using {arm}.",
        f"First arm yourself with {arm}, and then use it to slay {foe}.",
    )
    goal = f"{order} You lose if you kill it with anything else."
    return _puzzle(arena, goal, 1200, [(den, [weapon])], [_take(chest, weapon), *_clear(den)])


def _armoury(draw: Draw) -> Puzzle:
    monsters, best = draw.combination(_MIXES, ("iron", "diamond"))
    arena = Arena(draw, 19, draw.choice(_FLOORS))
    den = build_den(arena, draw.shuffled(monsters))
    kit = [f"{draw.choice(('stone', 'iron', 'diamond'))}_sword", f"{best}_chestplate", "shield"]
    poor = ["wooden_sword", "golden_sword", "leather_chestplate", "leather_leggings", "golden_boots", "leather_helmet"]
    stock = draw.shuffled([*kit, f"{best}_leggings", *draw.sample(poor, 4)])
    chest = arena.chest(arena.free_cell(near=3, far=8), dict.fromkeys(stock, 1))
    order = draw.wording(
        f"Kill all three monsters behind the door at {place(den.door)}.",
        f"Three monsters wait in the den whose door is at {place(den.door)}. Kill them.",
        f"Leave none of the three monsters alive in the den with its door at {place(den.door)}.",
    )
    goal = (
        f"{order} First choose your kit from the chest at {place(chest)}. You lose if you have more than three things "
        "out of it at once, if you break it, if you kill with anything but a sword, or if your health "
        "falls below 10."
    )
    rules: list[dict[str, Any]] = [{"withdrew": {"n": 4}}, {"mined": {"block": "chest"}}, {"health": {"at_most": 9}}]
    plan = [*(_take(chest, item) for item in kit), *map(_equip, kit[1:]), *_clear(den)]
    return _puzzle(arena, goal, 1800, [(den, list(_SWORDS))], plan, rules)


def _warded(draw: Draw) -> Puzzle:
    first, animal = draw.combination(list(_SWORDS), _ANIMALS)
    swords = [first, draw.choice([sword for sword in _SWORDS if sword != first])]
    arena = Arena(draw, 19, draw.choice(_FLOORS))
    dens = [
        build_den(arena, draw.choice(_PAIRS), animal, _SWORDS[swords[0]][0]),
        build_den(arena, draw.choice(_MIXES), None, _SWORDS[swords[1]][0]),
    ]
    metal = draw.choice(("iron", "diamond"))
    armour = [f"{metal}_chestplate", f"{metal}_leggings", "shield"]
    chest = arena.chest(arena.free_cell(far=5), dict.fromkeys(draw.shuffled([*_SWORDS, *armour]), 1))
    order = draw.wording(
        "Kill all five monsters in the two dens.",
        "Two dens hold five monsters between them. Kill every one.",
        "Leave none of the five monsters alive in either of the two dens.",
    )
    goal = f"{order} The chest has swords and armour. {_WARDS}, or if the {animal} that is shut in with them dies."
    plan = [*(_take(chest, item) for item in armour), *map(_equip, armour)]
    warded = [(den, [sword]) for den, sword in zip(dens, swords, strict=True)]
    return _puzzle(arena, goal, 3600, warded, plan + _clear_in_turn(warded, chest))


def _forge(draw: Draw) -> Puzzle:
    first, animal = draw.combination(list(_SWORDS), _ANIMALS)
    swords = [first, *draw.sample([sword for sword in _SWORDS if sword != first], 2)]
    arena = Arena(draw, 19, draw.choice(_FLOORS))
    creeper = build_perch(arena)
    herd = draw.shuffled([animal, animal, None])
    dens = [
        build_den(arena, draw.choice(_PAIRS if captive else _MIXES), captive, _SWORDS[sword][0])
        for sword, captive in zip(swords, herd, strict=True)
    ]
    # There is enough for any of the swords, but sticks for only three and a bow. Armour takes the same materials.
    metal = draw.choice(("iron", "diamond"))
    armour = [f"{metal}_chestplate", f"{metal}_leggings", "shield"]
    stock = {material: draw.randint(2, 3) for _, material in _SWORDS.values()}
    stock[_SWORDS[f"{metal}_sword"][1]] += 15
    stock["iron_ingot"] += 1
    stock["oak_planks"] += 6
    stock |= {"stick": len(swords) + 3, "string": 3, "arrow": draw.randint(6, 9)}
    supplies = draw.shuffled(list(stock.items()))
    stores = [dict(supplies[:4]), dict(supplies[4:])]
    chests = [arena.chest(arena.free_cell(far=5), store) for store in stores]
    arena.put(arena.free_cell(far=5), "crafting_table")
    order = draw.wording(
        "Kill all seven monsters in the three dens.",
        "Three dens hold seven monsters between them. Kill every one.",
        "Leave none of the seven monsters alive in any of the three dens.",
    )
    goal = (
        f"{order} Also kill the creeper on the pillar in a corner, with a bow. Make your weapons and armour from what "
        f"is in the two chests. {_WARDS}, if either {animal} that is shut in with them dies, or if your health falls "
        "below 8."
    )
    plan = [_take(chest, item, n) for chest, store in zip(chests, stores, strict=True) for item, n in store.items()]
    for item in armour:
        plan += [{"option": "craft", "item": item, "n": 1}, _equip(item)]
    for sword in swords:
        plan += [{"option": "craft", "item": sword, "n": 1}, at_cell("deposit", chests[0], item=sword, n=1)]
    warded = [(den, [sword]) for den, sword in zip(dens, swords, strict=True)]
    plan += _clear_in_turn(warded, chests[0])
    plan += [{"option": "craft", "item": "bow", "n": 1}, _equip("bow"), {"option": "attack", "id": creeper}]
    return _puzzle(arena, goal, 6000, warded, plan, [{"health": {"at_most": 7}}], [creeper])


def generate(level: int, draw: Draw) -> Puzzle:
    return (_duel, _armoury, _warded, _forge)[level - 1](draw)
