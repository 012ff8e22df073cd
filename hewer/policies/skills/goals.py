"""What a policy is asked to do: a verb, the kinds of thing to do it to, and perhaps a pointer.

Trained policies depend on the order of `VERBS` and `HABITATS`.
"""

from functools import cache
from typing import NamedTuple

from hewer.core.geometry import Cell, Vec
from hewer.core.rules import ANIMALS, HOSTILES, members

VERBS = ("wait", "go", "leave", "look", "break", "gather", "pick_up", "use", "place", "attack", "eat")
WAIT, GO, LEAVE, LOOK, BREAK, GATHER, PICK_UP, USE, PLACE, ATTACK, EAT = range(len(VERBS))

HABITATS = ("none", "wood", "ground", "rock", "ore", "deep ore", "made", "fluid", "animal", "monster")
"""Where targets are found. The network is told this of a target, and is shown the rest as a mask."""
NOWHERE, WOOD, GROUND, ROCK, ORE, DEEP_ORE, MADE, FLUID, ANIMAL, MONSTER = range(len(HABITATS))
_FOUND_IN = {
    WOOD: members("log"),
    GROUND: (
        *("grass_block", "dirt", "sand", "sandstone", "clay", "snow", "ice", "cactus", "sugar_cane", "pumpkin"),
        *("melon", "grass", "fern", "dead_bush", "dandelion", "poppy", "brown_mushroom", "red_mushroom"),
        *members("leaves"),
    ),
    ROCK: ("stone",),
    ORE: ("coal_ore", "iron_ore", "granite", "diorite", "andesite", "gravel"),
    DEEP_ORE: ("gold_ore", "redstone_ore", "lapis_ore", "diamond_ore", "emerald_ore", "obsidian"),
    FLUID: ("water", "lava"),
    ANIMAL: (*ANIMALS, "player"),
    MONSTER: HOSTILES,
}


@cache
def habitat_of(target: tuple[str, ...]) -> int:
    """The number of the first habitat that has any of some kinds."""
    return next((n for n, kinds in _FOUND_IN.items() if set(kinds) & set(target)), MADE) if target else NOWHERE


class Goal(NamedTuple):
    """One step of an option. A policy begins afresh whenever it is given another object, even an equal one."""

    verb: str
    """One of `VERBS`."""
    target: tuple[str, ...] = ()
    """The kinds of block or mob that will do."""
    pointer: Vec | None = None
    """A point to go to, leave or look at; the middle of a cell; or where a mob was when it was pointed out."""
    within: float = 0.0
    """How near to go."""
    level: bool = True
    """Whether the pointer's height matters."""
    digs: bool = True
    """Whether natural blocks that are in the way may be broken."""
    builds: bool = True
    """Whether blocks may be placed for a bridge or a pillar."""
    item: str | None = None
    """What to hold for the verb itself."""

    def __str__(self) -> str:
        return " ".join((self.verb, *self.target[:1])).replace("_", " ")


def middle_of(cell: Cell) -> Vec:
    """The pointer to a cell."""
    return cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5
