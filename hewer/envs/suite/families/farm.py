"""Till, sow, water, ripen, reap and cook. Crops are slow, so bone meal does the growing, and there is little of it."""

import math
from collections import Counter
from itertools import combinations, product
from typing import Any, NamedTuple

from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import LEVEL, Arena, NoRoom, above
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts.plan_steps import Step, at_cell, take
from hewer.envs.suite.words import amount, amounts, place

TESTS = "both"
LEVELS = (
    "Sow, till and sow, or ripen one cell that the words name.",
    "Reap the ripe plants of one crop in a mixed field, sow it again, and store the harvest.",
    "Fill an order for bread and vegetables from a half-grown field, with just enough bone meal.",
    "Start a farm on barren ground, hungry, and fill the only basins that water enough plants without drowning them.",
)


class Crop(NamedTuple):
    """A crop's block, the item that sows it, the item that it yields, and the food that is made of that."""

    block: str
    seed: str
    produce: str
    dish: str

    def aged(self, age: int) -> str:
        """The name of its block at an age."""
        return f"{self.block}_age_{age}"


WHEAT = Crop("wheat", "wheat_seeds", "wheat", "bread")
ROOTS = (Crop("carrots", "carrot", "carrot", "carrot"), Crop("potatoes", "potato", "potato", "baked_potato"))
CROPS = (WHEAT, *ROOTS)
_RIPE = 7
_NEARLY_RIPE = 5
"""One dose of bone meal always ripens a plant of this age, and never one of age 0 or 1."""
_GROWTH = "A crop is ripe at age 7, and a dose of bone meal adds 2 to 5 to its age."
_WATER_REACH = 4
_BASINS = 11
_PATCHES = 18
_BUCKETS = 4
_MOST_SOWN = 15


def generate(level: int, draw: Draw) -> Puzzle:
    """One instance of a level."""
    return (_chore, _harvest, _order, _homestead)[level - 1](draw)


def _field(arena: Arena, width: int, depth: int) -> list[Cell]:
    """Lay farmland, and return the cells that crops would stand in, row by row."""
    x, y, z = arena.free_cell(clear=max(width, depth) // 2 + 1)
    cells = [(x + i - width // 2, y, z + k - depth // 2) for i, k in product(range(width), range(depth))]
    arena.fill(above(cells[0], -1), above(cells[-1], -1), "farmland")
    return cells


def _plant(arena: Arena, cells: list[Cell], plants: list[tuple[Crop, int]]) -> dict[Cell, tuple[Crop, int]]:
    """Fill a field with crops of some ages, in a random order."""
    field = dict(zip(cells, arena.draw.shuffled(plants), strict=True))
    for cell, (crop, age) in field.items():
        arena.put(cell, crop.aged(age))
    return field


def _growing(cells: list[Cell], crops: list[Crop], n: int) -> dict[str, Any]:
    """The condition that a field has so many plants."""
    return {"count": {"block": [crop.block for crop in crops], "from": list(cells[0]), "to": list(cells[-1]), "n": n}}


def _stored(chest: Cell, item: str, n: int) -> dict[str, Any]:
    return {"chest": {"item": item, "n": n, "pos": list(chest)}}


def _reap_and_sow(cell: Cell, crop: Crop) -> list[Step]:
    return [at_cell("dig", cell), at_cell("place", cell, item=crop.seed)]


def _cook(crop: Crop, n: int) -> list[Step]:
    """The steps that make n of a crop's dish."""
    if crop == WHEAT:
        return [{"option": "craft", "item": crop.dish, "n": n}]
    return [] if crop.dish == crop.produce else [{"option": "smelt", "item": crop.produce, "n": n}]


def _chore(draw: Draw) -> Puzzle:
    chore, crop = draw.combination(("sow", "till", "ripen"), CROPS)
    arena = Arena(draw, 9)
    cells = _field(arena, 5, 5)
    cell = draw.choice(cells)
    soil = above(cell, -1)
    kit = {other.seed: 1 for other in draw.shuffled(CROPS)} | {"iron_hoe": 1, "bone_meal": 1}
    plan = [at_cell("place", cell, item=crop.seed)]
    words = f"plant {spoken(crop.seed)} at {place(cell)}, on top of the farmland"
    if chore == "till":
        arena.fill(above(cells[0], -1), above(cells[-1], -1), "dirt")
        plan.insert(0, at_cell("use", soil, item="iron_hoe"))
        words = f"till the dirt at {place(soil)} with your hoe, and plant {spoken(crop.seed)} on it, at {place(cell)}"
    elif chore == "ripen":
        _plant(arena, cells, [(draw.choice(CROPS), draw.randint(0, _NEARLY_RIPE)) for _ in cells])
        arena.put(cell, crop.aged(_NEARLY_RIPE))
        plan = [at_cell("use", cell, item="bone_meal")]
        words = f"use your bone meal to ripen the {crop.block} at {place(cell)}"
    goal = draw.wording("Please {}.", "Go to the field and {}.", "Your chore is to {}.", "The farmer asks you to {}.")
    success = [{"block": {"pos": list(cell), "name": crop.aged(_RIPE) if chore == "ripen" else crop.block}}]
    if chore == "ripen":  # once in a while a plant would ripen by itself
        success.append({"used": {"pos": list(cell), "using": "bone_meal"}})
    definition = {"goal": goal.format(words), "max_ticks": 400, "start": arena.start(kit), "success": success}
    return Puzzle(definition, {"plan": plan})


def _harvest(draw: Draw) -> Puzzle:
    crop, n = draw.combination(CROPS, (3, 4, 5))
    others = [other for other in CROPS if other != crop]
    arena = Arena(draw, 9)
    cells = _field(arena, *draw.shuffled((4, 5)))
    plants = [(crop, _RIPE)] * n + [(crop, draw.randint(1, 4)) for _ in range(5)]
    plants += [(draw.choice(others), draw.choice((2, 4, _RIPE, _RIPE))) for _ in cells[len(plants) :]]
    field = _plant(arena, cells, plants)
    chest = arena.chest(arena.free_cell(), {})
    ripe = [cell for cell in cells if field[cell] == (crop, _RIPE)]
    kept = [f"unripe_{crop.block}", *(other.block for other in others)]
    goal = draw.wording(
        "Reap the {n} ripe plants of {crop}, sow {crop} again in their places, and put {harvest} in the chest.",
        "Put {harvest} in the chest. Get it from the {n} ripe plants of {crop}, and replant each with the same crop.",
        "The field has {n} ripe plants of {crop}. Harvest them all, replant them, and store {harvest} in the chest.",
        "The chest wants {harvest}. Bring in all {n} ripe plants of {crop}, and leave {crop} growing where each was.",
    ).format(n=n, crop=crop.block, harvest=amount(n, crop.produce))
    definition = {
        "goal": f"{goal} You lose if you break an unripe plant that was there at the start, or any other crop.",
        "max_ticks": 1200,
        "start": arena.start(),
        # The field is full, so there is room to sow only where a ripe plant has been reaped.
        "success": [{"placed": {"block": crop.block, "n": n}}, _stored(chest, crop.produce, n)],
        "never": {"mined": {"block": kept, "from": list(cells[0]), "to": list(cells[-1])}},
    }
    plan = [step for cell in ripe for step in _reap_and_sow(cell, crop)]
    return Puzzle(definition, {"plan": [*plan, at_cell("deposit", chest, item=crop.produce, n=n)]})


def _order(draw: Draw) -> Puzzle:
    root, loaves = draw.combination(ROOTS, (2, 3))
    arena = Arena(draw, 10)
    cells = _field(arena, 6, 6)
    ripe = draw.randint(1, 3)
    # A root yields at least two, of which one goes back into the ground.
    roots = 2
    ready = [(WHEAT, _RIPE)] * ripe + [(WHEAT, _NEARLY_RIPE)] * (3 * loaves - ripe) + [(root, _NEARLY_RIPE)] * roots
    decoys = [(other, _NEARLY_RIPE) for other in ROOTS if other != root] * 3
    young = [(draw.choice((WHEAT, WHEAT, *ROOTS)), draw.randint(0, 1)) for _ in cells[len(ready + decoys) :]]
    field = _plant(arena, cells, ready + decoys + young)
    order = {WHEAT.dish: loaves, root.dish: roots}
    begun = {dish: draw.randint(1, 4) for dish in order}
    chest = arena.chest(arena.free_cell(), begun)
    arena.put(arena.free_cell(), "crafting_table")
    arena.put(arena.free_cell(), "furnace")
    doses = len(ready) - ripe
    wanted = {dish: order[dish] + begun[dish] for dish in order}
    goal = draw.wording(
        "The chest must hold {order}. It has some already; grow and make the rest.",
        "An order for {order} is partly packed in the chest. Complete it from the field.",
        "Bring the chest's stock up to {order}, with food from the field.",
        "A buyer will look in the chest for {order}, and not all of it is there. The field must supply what is short.",
    ).format(order=amounts(wanted))
    definition = {
        "goal": f"{goal} In the end every cell of the field must have a crop in it again. {_GROWTH} You have only "
        f"{amount(doses, 'bone_meal')}, and too little time to wait for crops to grow.",
        "max_ticks": 3000,
        "start": arena.start({"bone_meal": doses, "coal": 1}),
        "success": [*(_stored(chest, dish, n) for dish, n in wanted.items()), _growing(cells, list(CROPS), len(cells))],
    }
    plan = []
    for cell, (crop, age) in field.items():
        if (crop, age) in ready:
            if age < _RIPE:
                plan.append(at_cell("use", cell, item="bone_meal"))
            plan += _reap_and_sow(cell, crop)
    plan += [*_cook(WHEAT, loaves), *_cook(root, roots)]
    plan += [at_cell("deposit", chest, item=dish, n=n) for dish, n in order.items()]
    return Puzzle(definition, {"plan": plan})


def _scatter(draw: Draw) -> tuple[list[Cell], list[Cell]]:
    """Cells for the basins and for the patches of dirt. No two basins touch, or one would fill the other."""
    span = range(-7, 8)
    cells = draw.shuffled([(x, LEVEL - 1, z) for x, z in product(span, span) if x or z])
    basins: list[Cell] = []
    while len(basins) < _BASINS:
        cell = cells.pop()
        if all(math.dist(cell, basin) >= 2 for basin in basins):
            basins.append(cell)
    return basins, cells[:_PATCHES]


def _best_watering(reaches: list[set[int]]) -> tuple[tuple[int, ...], list[int]]:
    """The basins to fill so that the most patches are in reach of exactly one, and those patches.

    Raises:
        NoRoom: If another choice is as good, or it would do to fill whichever basin adds most, one after another.
    """

    def watered(filled: tuple[int, ...]) -> list[int]:
        counts = Counter(patch for basin in filled for patch in sorted(reaches[basin]))
        return [patch for patch, n in counts.items() if n == 1]

    basins = range(len(reaches))
    choices = [filled for n in range(1, _BUCKETS + 1) for filled in combinations(basins, n)]
    *_, second, best = sorted(choices, key=lambda filled: len(watered(filled)))
    greedy: tuple[int, ...] = ()
    while len(greedy) < len(best):
        greedy = max(((*greedy, basin) for basin in basins), key=lambda filled: len(watered(filled)))
    if len(watered(best)) in (len(watered(second)), len(watered(greedy))):
        raise NoRoom
    return best, watered(best)


def _in_reach(basin: Cell, patch: Cell) -> bool:
    return max(abs(patch[0] - basin[0]), abs(patch[2] - basin[2])) <= _WATER_REACH


def _is_full(basin: Cell) -> dict[str, Any]:
    return {"block": {"pos": list(basin), "name": "water_source"}}


def _thrives(patch: Cell, crop: Crop, basins: list[Cell]) -> dict[str, Any]:
    """The condition that a crop grows on a patch, and exactly one of the basins in its reach is full."""
    full = [_is_full(basin) for basin in basins if _in_reach(basin, patch)]
    parts = [{"block": {"pos": list(above(patch)), "name": crop.block}}, {"any": full}]
    return {"all": [*parts, {"not": {"some": {"n": 2, "of": full}}}] if len(full) > 1 else parts}


def _multiply(cell: Cell, crop: Crop, n: int) -> list[Step]:
    """The steps that gain about n roots from one. Yields vary, so they allow for poor ones."""
    dose = at_cell("use", cell, item="bone_meal")
    ripening = [dose, dose, *[dose | {"may_fail": True}] * 2]
    return [at_cell("place", cell, item=crop.seed), *ripening, at_cell("dig", cell)] * (n // 2 + 1)


def _homestead(draw: Draw) -> Puzzle:
    crop, ground = draw.combination(ROOTS, ("stone", "sandstone", "diorite"))
    arena = Arena(draw, 12, ground=ground, soil=ground)
    basins, patches = _scatter(draw)
    filled, watered = _best_watering([{n for n, one in enumerate(patches) if _in_reach(b, one)} for b in basins])
    sown = [patches[n] for n in watered]
    if len(sown) > _MOST_SOWN:
        raise NoRoom
    for cell in (*basins, *patches):
        arena.put(cell, "air" if cell in basins else "dirt")
    supplies = {crop.seed: len(sown) - 1, "bone": 5, "water_bucket": _BUCKETS, "coal": 1}
    chest = arena.chest(arena.free_cell(near=9), supplies)
    arena.put(arena.free_cell(near=9), "furnace")
    quota = draw.randint(2, 3)
    meals = 3 if crop.dish == "carrot" else 2
    goal = draw.wording(
        "Start a farm on this barren ground, with what is in the chest.",
        "You are hungry, and nothing grows here. The chest has what it takes to start a farm.",
        "Make this waste feed you. All that you have to farm with is your hoe and what the chest holds.",
        "A settler left a chest here, and no farm. Finish the settler's work.",
    )
    goal += (
        f" The holes in the ground are basins for water. A plant thrives if exactly one full basin is within"
        f" {_WATER_REACH} blocks of it along both x and z; two drown it. All of this must be true at once. No more than"
        f" {_BUCKETS} basins are full. {len(sown)} plants of {crop.block} thrive. The chest holds"
        f" {amount(quota, crop.dish)}. Your food level is 15 or more. Your hoe will till only {len(sown) + 1} more"
        f" cells. {_GROWTH} You lose if you break anything but crops."
    )
    near_water = [patch for patch in patches if any(_in_reach(basin, patch) for basin in basins)]
    thriving = {"some": {"n": len(sown), "of": [_thrives(patch, crop, basins) for patch in near_water]}}
    flooded = {"some": {"n": _BUCKETS + 1, "of": [_is_full(basin) for basin in basins]}}
    stocked = _stored(chest, crop.dish, quota)
    definition = {
        "goal": goal,
        "max_ticks": 5400,
        "start": arena.start({"iron_hoe": {"n": 1, "uses_left": len(sown) + 1}}, food=11),
        "success": [{"all": [thriving, {"not": flooded}]}, stocked, {"food": {"n": 15}}],
        "never": {"mined": {"block": [ground, "dirt", "farmland", "chest", "furnace"]}},
    }
    plan = [
        *take(chest, supplies),
        {"option": "craft", "item": "bone_meal", "n": 3 * supplies["bone"]},
        *(at_cell("use", basins[n], item="water_bucket") for n in filled),
        at_cell("use", sown[0], item="iron_hoe"),
        *_multiply(above(sown[0]), crop, 1 + quota + meals),
        at_cell("place", above(sown[0]), item=crop.seed),
    ]
    for patch in sorted(sown[1:]):
        plan += [at_cell("use", patch, item="iron_hoe"), at_cell("place", above(patch), item=crop.seed)]
    plan += [
        *_cook(crop, quota + meals),
        at_cell("deposit", chest, item=crop.dish, n=quota),
        *[{"option": "eat", "item": crop.dish}] * meals,
    ]
    return Puzzle(definition, {"plan": plan, "eats": False})
