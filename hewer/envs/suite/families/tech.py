"""Climb the tech tree: first on open terrain, and then in yards where sources are missing or digs are counted."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from hewer.core.geometry import Cell
from hewer.core.rules import FUEL, RECIPES, SMELT_TICKS
from hewer.core.sources import PICKAXES
from hewer.envs.suite.arena import Arena, NoRoom, middle
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts import seams
from hewer.envs.suite.parts.materials import heap
from hewer.envs.suite.parts.plan_steps import Step, digs, holds, step, take
from hewer.envs.suite.parts.sites import Site
from hewer.envs.suite.words import amounts, seconds

TESTS = "planner"
LEVELS = (
    "Gather one material on open terrain, and make a tool of it.",
    "Start with nothing on open terrain, and make a stone tool and one thing more.",
    "Get a gem, by whatever way to an iron pickaxe this yard turns out to offer.",
    "Climb from bare hands to obsidian through six rows of mixed blocks, in the fewest digs that will do, at night.",
)

_NEEDS = {recipe.result: recipe.needs for recipe in RECIPES}
_WOODED = ("forest", "birch_forest", "taiga")
_SHAPES = ("pickaxe", "axe", "shovel", "sword", "hoe")
_EXTRAS = {"furnace": 1, "chest": 1, "ladder": 3, "charcoal": 1, "stone": 2, "cobblestone_slab": 6, "bowl": 4}
_GEMS = ("diamond", "emerald", "redstone")
_IRONWARE = ("shears", "bucket", "iron_boots")
_MOST_DIGS = 26
_WOOD_SOURCES = ("trees", "planks", "chest")
_STONE_SOURCES = ("stone", "cobblestone", "worn pickaxe")
_IRON_SOURCES = ("iron_ore", "iron_block")
_NIGHT = 14_000
_LOOKING = 300
"""Ticks for looking round a yard and into its chests, which the plan has no need to do."""


def _asking(goods: dict[str, int], draw: Draw) -> str:
    what = amounts(goods)
    return draw.wording(f"Get {what}.", f"You need {what}.", f"Obtain {what}.", f"Work your way up to {what}.")


def _on_terrain(level: int, draw: Draw) -> Puzzle:
    start: dict[str, Any] = {"biome": draw.choice(_WOODED), "yaw": draw.randrange(360)}
    if level == 1:
        tier, shape = draw.combination(("wooden", "stone"), _SHAPES)
        goods = {f"{tier}_{shape}": draw.randint(1, 2)}
        start["inventory"] = {"crafting_table": 1, "stick": 4}
        material = "planks"
        hint = "You have sticks and a crafting table. Cut logs for the planks."
        if tier == "stone":
            start["inventory"]["wooden_pickaxe"] = 1
            material = "cobblestone"
            hint = "You have sticks, a crafting table and a wooden pickaxe. Mine the cobblestone."
        milestones = [material]
        ticks = 1500
    else:
        shape, extra = draw.combination(_SHAPES, list(_EXTRAS))
        goods = {f"stone_{shape}": 1, extra: _EXTRAS[extra]}
        hint = "You start with nothing, and must hold both at once."
        milestones = ["planks", "wooden_pickaxe", "cobblestone"]
        ticks = 4000
    wanted = [holds(item, n) for item, n in goods.items()]
    definition = {
        "goal": f"{_asking(goods, draw)} {hint} You have {seconds(ticks)}.",
        "max_ticks": ticks,
        "start": start,
        "success": _by_way_of(milestones) + wanted,
    }
    return Puzzle(definition, {"plan": [{"all": wanted}]})


def _by_way_of(milestones: list[str]) -> list[dict[str, Any]]:
    """Items that every way to the goal passes through. They add nothing to the task, and make its progress rise."""
    return [{"ever": holds(item)} for item in milestones]


class _Yard:
    """Lays out one source of each material, and writes down the plan that uses them."""

    def __init__(self, draw: Draw) -> None:
        self.draw = draw
        self.arena = Arena(draw, 13)
        self.kit: dict[str, Any] = {}
        self.plan: list[Step] = []
        self.spent = Counter[str]()
        """The ingredients and fuel that the plan has used so far."""
        self.chests: dict[Cell, dict[str, int]] = {}
        for junk in draw.sample(("gold_nugget", "bone", "feather", "leather", "flint", "brick"), 2):
            self.chests[self.arena.free_cell(4)] = {junk: draw.randint(2, 8)}

    def craft(self, item: str) -> None:
        self.spent.update(_NEEDS[item])
        self.plan.append(step("craft", item))

    def mine(self, block: str, n: int, more: int = 0) -> None:
        """Dig n blocks from a new heap, which has some more."""
        self.plan += digs(heap(self.arena, block, n + more)[:n])

    def fetch(self, item: str, n: int, more: int = 0) -> None:
        """Take n of an item from one of the chests, which has some more."""
        chest = self.draw.choice(list(self.chests))
        self.chests[chest][item] = n + more
        self.plan.append(step("withdraw", item, n, chest))

    def stone(self, source: str, uses: int, furnace: bool) -> None:
        """Come by a stone pickaxe that is good for some uses, and perhaps by the stone for a furnace."""
        if source == "worn pickaxe":
            self.kit["stone_pickaxe"] = {"n": 1, "uses_left": uses}
            return
        self.craft("wooden_pickaxe")
        self.mine(source, 11 if furnace else 3, 1)
        self.craft("stone_pickaxe")
        if furnace:
            self.craft("furnace")

    def iron(self, source: str, ingots: int, stone_source: str) -> None:
        """Come by some ingots, from a block of iron or else from ore and nuggets."""
        if source == "iron_block":
            self.stone(stone_source, 1, furnace=False)
            heap(self.arena, "iron_ore", 2)  # too little for a pickaxe
            self.mine("iron_block", 1)
            self.plan.append(step("craft", "iron_ingot", 9))
            return
        ore = self.draw.randint(1, 3)
        has_furnace = stone_source == "worn pickaxe" or self.draw.random() < 0.6
        self.stone(stone_source, ore, furnace=not has_furnace)
        self.mine("iron_ore", ore)
        if has_furnace:
            x, y, z = middle(self.arena.put(self.arena.free_cell(4), "furnace"))
            self.plan.append({"option": "go_to", "x": x, "y": y, "z": z, "within": 3})
        self.spent["planks"] += math.ceil(ore * SMELT_TICKS / FUEL["oak_planks"])
        self.plan.append(step("smelt", "iron_ore", ore))
        if ingots > ore:
            self.fetch("iron_nugget", 9 * (ingots - ore), self.draw.randrange(9))
            self.plan.append(step("craft", "iron_ingot", ingots - ore))

    def wood(self, source: str, spare: int) -> None:
        """Put the woodwork before the rest of the plan, now that it is known how much that takes."""
        rest = self.plan
        self.plan = []
        sticks = 4 * math.ceil(self.spent["stick"] / 4)
        planks = self.spent["planks"] + sticks // 2 + _NEEDS["crafting_table"]["planks"]
        logs = math.ceil(planks / 4)
        kind = self.draw.choice(("oak", "birch", "spruce"))
        if source == "planks":
            self.mine(f"{kind}_planks", planks // 2)
            self.mine(f"{kind}_planks", planks - planks // 2, min(spare, 12 - planks + planks // 2))
        elif source == "chest":
            self.fetch(f"{kind}_log", logs, spare // 4)
        else:
            for _ in range(math.ceil((logs + spare // 4) / 4)):
                self.arena.tree(self.arena.free_cell(4, clear=3), kind)
            self.plan.append(step("collect", "log", logs))
        if source != "planks":
            self.plan.append(step("craft", "planks", 4 * logs))
        self.plan += [step("craft", "stick", sticks), step("craft", "crafting_table"), *rest]

    def start(self) -> dict[str, Any]:
        for cell, items in self.chests.items():
            self.arena.chest(cell, items)
        return self.arena.start(self.kit)


def _in_a_yard(draw: Draw) -> Puzzle:
    wood, stone = draw.combination(_WOOD_SOURCES, _STONE_SOURCES)
    iron = draw.choice(_IRON_SOURCES)
    if wood != "planks" and stone != "cobblestone":
        iron = "iron_block"  # or the list that serves in any open world would serve here
    yard = _Yard(draw)
    gem = draw.choice(_GEMS)
    n = draw.randint(1, 3)
    yard.iron(iron, 3, stone)
    yard.craft("iron_pickaxe")
    yard.mine(f"{gem}_ore", 1 if gem == "redstone" else n, 1)
    yard.wood(wood, spare=4)
    heap(yard.arena, draw.choice(("gold_ore", "lapis_ore", "coal_ore")), 2)

    ticks = _time_for(yard.plan, 2.0)
    goal = (
        f"{_asking({gem: n}, draw)} All that you can use is inside these walls, above the ground or in the chests, and "
        "there is little to spare. Look before you dig: the usual sources may be missing, a tool may be nearly worn "
        "out, and a block that is dug with too poor a pickaxe is lost."
    )
    definition = {
        "goal": f"{goal} You have {seconds(ticks)}.",
        "max_ticks": ticks,
        "animals": False,
        "time": 0,
        "start": yard.start(),
        "success": [*_by_way_of(["stick", "iron_ingot", "iron_pickaxe"]), holds(gem, n)],
    }
    return Puzzle(definition, {"plan": yard.plan, "sources": [wood, stone, iron]})


def _climb(rows: list[dict[Cell, str]], depths: list[int], stock: Mapping[str, int], ware: str) -> list[Step]:
    """The steps that dig each seam to its depth, as far as each pickaxe in turn allows, and make the next one."""
    held = Counter(stock)
    dug: set[Cell] = set()
    plan: list[Step] = []
    for tier, tool in enumerate([*PICKAXES, ware]):
        for row, depth in zip(rows, depths, strict=True):
            cells = [
                cell for cell in list(row)[: min(depth, seams.open_to(list(row.values()), tier))] if cell not in dug
            ]
            dug.update(cells)
            held.update(row[cell] for cell in cells)
            plan += digs(cells)
        plan += [step("craft", "planks", 4)] * held.pop("log", 0)
        plan += [step("craft", "iron_ingot", 9)] * held.pop("iron_block", 0)
        if "iron_ingot" in _NEEDS[tool] and held["iron_ore"]:
            plan.append(step("smelt", "iron_ore", held.pop("iron_ore")))
        if tier == 0:
            plan.append(step("craft", "crafting_table"))
        if tier in (0, 2):
            plan.append(step("craft", "stick", 4))
        plan.append(step("craft", tool))
    return plan


def _in_seams(draw: Draw) -> Puzzle:
    wood, ware = draw.combination(("oak", "birch", "spruce"), _IRONWARE)
    stock = +Counter(coal=3, planks=draw.randint(0, 3), cobblestone=draw.randint(0, 1), diamond=draw.randint(0, 1))
    # A table, a wooden pickaxe and four sticks take 9 planks, and the next four sticks take 2 more.
    needs = [
        {"planks": 9 - stock["planks"]},
        {"cobblestone": 3 - stock["cobblestone"]},
        {"planks": 11 - stock["planks"], "iron": 3},
        {"diamond": 3 - stock["diamond"]},
        {"obsidian": 1, "iron": 3 + _NEEDS[ware]["iron_ingot"]},
    ]
    blocks = seams.draw_seams(draw)
    depths = seams.shallowest(blocks, needs)
    if sum(depths) > _MOST_DIGS:
        raise NoRoom

    def named(block: str) -> str:
        return f"{wood}_{block}" if block in ("log", "planks") else block

    site = Site(draw, 13)
    rows = []
    for n, seam in enumerate(blocks):
        site.put(site.cell(2, 3 * n - 8), "torch")
        rows.append({site.put(site.cell(3 + k, 3 * n - 8), named(block)): block for k, block in enumerate(seam)})
    site.reserve(site.cell(1, -9), site.cell(3 + seams.LENGTH, 3 * seams.SEAMS - 10))
    contents = {named(item): n for item, n in stock.items()}
    chest = site.chest(site.free_cell(far=4), contents)
    site.put(site.free_cell(far=4), "furnace")
    for kind, distance in (("zombie", 8), (draw.choice(("zombie", "spider")), 12)):
        site.mob(kind, site.free_cell(distance, distance + 3))

    goods = {"obsidian": 1, ware: 1}
    plan = [*[{"option": "attack", "target": "monster", "may_fail": True}] * 2, *take(chest, contents)]
    plan += _climb(rows, depths, stock, ware)
    ticks = _time_for(plan, 1.5)
    goal = (
        f"{_asking(goods, draw)} All that you can use is in the chest, and in six rows of blocks. A row must be dug in "
        "order, from the end that has a torch, though you may turn to another row at any time. A block that is dug "
        f"with too poor a pickaxe is lost. You lose if you skip a block, or dig more than {sum(depths)} in all, which "
        f"is enough only if you choose well. It is night, and monsters are coming. You have {seconds(ticks)}."
    )
    mined = [[{"mined": {"pos": list(cell)}} for cell in row] for row in rows]
    skips = [{"all": [later, {"not": earlier}]} for row in mined for earlier, later in pairwise(row)]
    definition = {
        "goal": goal,
        "max_ticks": ticks,
        "animals": False,
        "time": _NIGHT,
        "start": site.start({"stone_sword": 1}),
        "success": [*_by_way_of(list(PICKAXES[::2])), *(holds(item) for item in goods)],
        "never": [{"mined": {"n": sum(depths) + 1}}, *skips],
    }
    return Puzzle(definition, {"plan": plan, "spare": ["all"]})


def _time_for(plan: list[Step], allowance: float) -> int:
    """So many times what a plan is likely to take, and a look round, in whole ten seconds."""
    each = {"dig": 70, "collect": 80, "smelt": SMELT_TICKS, "attack": 100}
    ticks = sum(each[one["option"]] * one.get("n", 1) if one["option"] in each else 30 for one in plan)
    return 200 * math.ceil((allowance * ticks + _LOOKING) / 200)


def generate(level: int, draw: Draw) -> Puzzle:
    if level <= 2:
        return _on_terrain(level, draw)
    return _in_a_yard(draw) if level == 3 else _in_seams(draw)
