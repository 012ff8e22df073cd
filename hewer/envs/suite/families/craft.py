"""Make goods from a stock with nothing to spare. One instance in five cannot be done, and is won by saying so."""

import math
from collections import Counter
from dataclasses import dataclass, field

from hewer.core.names import spoken
from hewer.core.rules import FUEL, SMELT_TICKS, WOODS
from hewer.envs.suite.arena import Arena, NoRoom
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts.materials import heap
from hewer.envs.suite.parts.order_book import RECIPE, Goods, bill_for, choices, even_amount, hard_choice, ingredients
from hewer.envs.suite.parts.plan_steps import Step, digs, holds, step
from hewer.envs.suite.parts.recipe_search import ORE_DIGS, STANDING_ORE, STANDING_STONE, might_make
from hewer.envs.suite.words import amount, amounts, listed, seconds

TESTS = "planner"
LEVELS = (
    "Make one thing, whose recipe is given, from what you carry.",
    "Make two things from logs, nuggets and ore, where the wood is also the fuel.",
    "Make any three of eight orders, when the stock allows only one such choice.",
    "Make any five of ten, from what two chests hold and what a worn pickaxe can still dig.",
)

IMPOSSIBLE_SHARE = 0.2
_MADE_AND_LISTED = {1: (1, 1), 2: (2, 2), 3: (3, 8), 4: (5, 10)}
_MAX_TICKS = {1: 400, 2: 2400, 3: 2400, 4: 4000}
_TRIES = 300
_MOST_ORE = 4

_IRON_GOODS = ("shears", "bucket", "shield", "iron_sword", "iron_axe", "iron_hoe", "iron_shovel", "iron_boots")
_OTHER_GOODS = (
    *("stone_sword", "stone_axe", "stone_hoe", "stone_shovel", "cobblestone_slab", "wooden_axe"),
    *("bow", "fishing_rod", "white_wool", "ladder", "bowl", "torch"),
)
_GOODS = _IRON_GOODS + _OTHER_GOODS
_WITH_STICKS = [item for item in _GOODS if "stick" in RECIPE[item].needs]
_DISTRACTORS = ("gold_nugget", "leather", "flint", "feather", "bone", "clay_ball", "sugar_cane", "redstone", "brick")
_IRON_FORMS = ("iron_ore", "iron_nugget", "iron_ingot")
_STATIONS = ["crafting_table", "furnace", "chest"]


@dataclass
class _Stock:
    """The materials of an instance, and the work that turns them into ingredients."""

    items: Counter[str] = field(default_factory=Counter)
    """What is carried, or in chests."""
    to_dig: Counter[str] = field(default_factory=Counter)
    """The blocks that the plan digs. The pickaxe has as many uses left."""
    standing: Counter[str] = field(default_factory=Counter)
    woodwork: list[Step] = field(default_factory=list)
    ironwork: list[Step] = field(default_factory=list)

    def allows(self, goods: Goods) -> bool:
        """Whether they might all be made. False is a proof that they cannot."""
        ground = {STANDING_ORE: self.standing["iron_ore"], STANDING_STONE: self.standing["stone"]}
        return might_make({**self.items, **ground, ORE_DIGS: self.to_dig.total()}, goods)


def _stock_for(goods: Goods, level: int, wood: str, iron_form: str, short: bool, draw: Draw) -> _Stock:
    """Just enough for some goods, in raw forms. If it is `short`, one of something is missing."""
    stock = _Stock()
    bill = bill_for(goods)
    sticks = ingredients(goods)["stick"]
    bill["coal"] = bill.pop("any_coal", 0)
    if short:
        bill[draw.choice(list(+bill))] -= 1

    iron = bill.pop("iron_ingot", 0)
    ore = min(iron if iron_form == "iron_ore" else draw.randint(1, max(iron - 1, 1)), iron, _MOST_ORE)
    if level == 1:
        ore = 0
    if iron_form == "iron_nugget":
        bill["iron_nugget"] = 9 * (iron - ore) + draw.randrange(9)
        stock.ironwork.append(step("craft", "iron_ingot", iron - ore))
    else:
        bill["iron_ingot"] = iron - ore
    bill["iron_ore"] = ore
    if level == 3:
        bill["iron_ore"] += draw.randint(1, 2)  # to smelt it all would burn wood that the orders need
    stock.ironwork.append(step("smelt", "iron_ore", ore))

    fuel = math.ceil(ore * SMELT_TICKS / FUEL["oak_planks"])
    logs, planks = divmod(bill.pop("planks") + fuel, 4)
    bill.update({f"{wood}_log": logs, f"{wood}_planks": planks})
    stock.woodwork = [step("craft", "planks", 4 * logs), step("craft", "stick", sticks)]

    if level == 4:
        stock.to_dig.update(iron_ore=bill.pop("iron_ore"), stone=draw.randint(0, min(bill["cobblestone"], 3)))
        bill["cobblestone"] -= stock.to_dig["stone"]
        stock.standing.update({block: n + draw.randint(1, 3) for block, n in stock.to_dig.items()})
    bill.update({item: draw.randint(1, 7) for item in draw.sample(_DISTRACTORS, 3)})
    stock.items = +bill
    return stock


def _choose(level: int, impossible: bool, draw: Draw) -> tuple[_Stock, Goods, Goods]:
    """A stock, the orders, and those that it was measured out for. It tries again here, to keep a fifth impossible."""
    made, shown = _MADE_AND_LISTED[level]
    if level == 1:
        wood, first = draw.combination(WOODS, _WITH_STICKS)
        iron_form = "iron_ingot"
    else:
        wood, iron_form = draw.combination(WOODS, _IRON_FORMS)
    for _ in range(_TRIES):
        items = [first] if level == 1 else draw.sample(_GOODS, shown)
        orders = {item: even_amount(item) if made < shown else RECIPE[item].count for item in items}
        wanted = hard_choice(orders, made, draw) if made < shown else orders
        if not wanted or (level > 1 and not bill_for(wanted)["iron_ingot"]):
            continue
        stock = _stock_for(wanted, level, wood, iron_form, impossible, draw)
        if level == 4 and not stock.to_dig.total():
            continue
        if not any(stock.allows(choice) for choice in choices(orders, made) if impossible or choice != wanted):
            return stock, orders, wanted
    raise NoRoom


def _goal(level: int, goods: Goods, draw: Draw) -> str:
    made, shown = _MADE_AND_LISTED[level]
    what = amounts(goods)
    if made < shown:
        what = f"any {made} of these {shown} orders: {listed(amount(n, item) for item, n in goods.items())}"
    sentences = [
        draw.wording(f"Make {what}.", f"Craft {what}.", f"You need {what}.", f"Your job is to produce {what}.")
    ]
    if level == 1:
        (item,) = goods
        sentences.append(f"The recipe takes {amounts(RECIPE[item].needs).replace(spoken('any_coal'), 'coal')}.")
        sentences.append("A log makes 4 planks, and 2 planks make 4 sticks. You have only what you carry.")
    else:
        sentences.append("Hold them all at once." if made == shown else f"Hold all {made} at once.")
    if level in (2, 3):
        sentences.append("You have only what you carry, and that includes your fuel.")
    if level == 4:
        sentences.append(
            "You have only what the two chests hold, which includes your fuel, and the stone and iron ore that stand "
            "here. Your pickaxe is nearly worn out."
        )
    sentences.append("Do not break the crafting table." if level == 1 else "Break no table, furnace or chest.")
    sentences.append("There may be too little. If so, declare the task impossible")
    sentences[-1] += "." if level == 1 else ", before you have crafted or smelted anything."
    return " ".join([*sentences, f"You have {seconds(_MAX_TICKS[level])}."])


def _lay_out(arena: Arena, stock: _Stock, draw: Draw) -> list[Step]:
    """Put a stock into two chests and the ground. Returns the steps that gather it."""
    plan = []
    items = draw.shuffled(list(stock.items))
    for share in (items[::2], items[1::2]):
        chest = arena.chest(arena.free_cell(2, 6), {item: stock.items[item] for item in share})
        plan += [step("withdraw", item, stock.items[item], chest) for item in share if item not in _DISTRACTORS]
    for block, n in stock.standing.items():
        plan += digs(heap(arena, block, n)[: stock.to_dig[block]])
    return plan


def generate(level: int, draw: Draw) -> Puzzle:
    impossible = draw.random() < IMPOSSIBLE_SHARE
    stock, goods, wanted = _choose(level, impossible, draw)

    arena = Arena(draw, 7)
    for station in _STATIONS[: min(level, 2)]:
        arena.put(arena.free_cell(2, 4), station)
    if level == 4:
        plan = _lay_out(arena, stock, draw)
        start = arena.start({"stone_pickaxe": {"n": 1, "uses_left": stock.to_dig.total()}})
    else:
        plan = []
        start = arena.start(dict(draw.shuffled(list(stock.items.items()))))

    # Torches come before the smelting, which would burn their coal.
    plan += stock.woodwork + [step("craft", item, goods[item]) for item in wanted if item in _OTHER_GOODS]
    plan += stock.ironwork + [step("craft", item, goods[item]) for item in wanted if item in _IRON_GOODS]
    never = [{"mined": {"block": _STATIONS}}]
    if impossible and level > 1:  # or trying, and declaring when that fails, would always win
        never += [{"crafted": {}}, {"smelted": {}}]
    definition = {
        "goal": _goal(level, goods, draw),
        "max_ticks": _MAX_TICKS[level],
        "animals": False,
        "start": start,
        "success": {"some": {"n": len(wanted), "of": [holds(item, n) for item, n in goods.items()]}},
        "never": never,
        "impossible": impossible,
    }
    if impossible:
        return Puzzle(definition, {})
    return Puzzle(definition, {"plan": [one for one in plan if one.get("n") != 0], "choice": list(wanted)})
