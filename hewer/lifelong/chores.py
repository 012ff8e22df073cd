"""The one fixed program: putting things away when the inventory is nearly full."""

import math

from hewer.core import items
from hewer.core.percept import Percept
from hewer.core.rules import FOOD, GROUPS, ITEM
from hewer.programs.source import Program, read_program

TASK = "put spare items in a chest"
FULL = 29
"""Slots in use, of 36."""
_MOST_STACKS = 24
_WORKING = (
    "stick",
    "coal",
    "iron_ore",
    "iron_ingot",
    "gold_ore",
    "gold_ingot",
    "diamond",
    "leather",
    "crafting_table",
    "furnace",
    "shears",
    "chest",
    *GROUPS["log"],
    *GROUPS["planks"],
)
_CODE = """def tidy_up():
    if not count("chest"):
        if k := short("planks", 12, 4):
            if count("log") < k:
                collect("log", k)
            craft("planks", 4 * k)
        if not count("crafting_table"):
            craft("crafting_table")
        craft("chest")
        if not count("crafting_table"):
            collect("crafting_table")
    place("chest")
    for item, n in {spare!r}:
        if count(item):
            deposit(item, min(n, count(item)))
"""


def chore(now: Percept) -> Program | None:
    """A program that puts spare items in a chest, if the inventory is nearly full."""
    if (now.obs["item_ids"][: items.SLOTS] > 0).sum() < FULL:
        return None
    swords = sorted(
        (item for item in now.inventory if item.endswith("_sword")), key=lambda item: items.TIER[ITEM[item]]
    )
    foods = sorted((item for item in now.inventory if item in FOOD), key=lambda item: FOOD[item] * now.count(item))
    kept = {*_WORKING, *swords[-1:], *foods[-2:]}
    spare = []
    stacks = 0
    for item, held in now.inventory.items():
        if item in kept:
            continue
        n = held - 64 if item == "cobblestone" else held  # a stack is kept to build with
        needed = math.ceil(n / int(items.STACK[ITEM[item]]))
        stacks += needed
        if needed > 0 and not item.endswith("_pickaxe") and stacks <= _MOST_STACKS:
            spare.append((item, n))
    return read_program(_CODE.format(spare=spare)) if spare else None
