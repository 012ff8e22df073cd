"""The table of `actions="discrete"`. Trained policies hold these numbers, so a new action goes at the end."""

from typing import NamedTuple

from hewer.core import items
from hewer.core.action import BACK, DISCRETE, FORWARD, JUMP, SPRINT, Action
from hewer.core.errors import choose, whole
from hewer.core.rules import ITEM, ITEMS, members

MOVE, ATTACK, EAT, CLIMB, PLACE, CRAFT, SMELT = range(7)
"""What an action does. `hewer.world.discrete_keys` turns each into keys."""
TURN = 3.75
TILT = 7.5
"""Degrees a tick. At `repeat=4` a step turns by 15, and tilts by 30."""


class Choice(NamedTuple):
    """One discrete action."""

    does: int
    buttons: int = 0
    pitch: float = 0.0
    yaw: float = 0.0
    items: tuple[str, ...] = ()
    """The first of these that the player can eat, place, craft or smelt is the one."""
    enough: int = 0
    """It crafts nothing while the player has this many of the item, or of those before it."""


def _tools(kind: str) -> tuple[str, ...]:
    return tuple(f"{tier}_{kind}" for tier in ("diamond", "iron", "stone", "wooden"))


RUBBLE = ("dirt", "granite", "diorite", "andesite", "sandstone", "cobblestone")
RAW_FOOD = ("beef", "porkchop", "mutton", "chicken", "rabbit", "cod", "salmon", "potato")
_WHOLESOME = [name for name in ITEMS if items.FOOD[ITEM[name]] and name not in ("spider_eye", "poisonous_potato")]
FOOD = tuple(sorted(_WHOLESOME, key=lambda name: (name in ("chicken", "rotten_flesh"), -items.FOOD[ITEM[name]])))
"""The most filling first, and last what may make the player queasy."""
FUEL = (*members("any_coal"), *members("planks"), *members("log"))

CHOICES = {
    "noop": Choice(MOVE),
    "forward": Choice(MOVE, FORWARD),
    "sprint": Choice(MOVE, FORWARD | SPRINT),
    "back": Choice(MOVE, BACK),
    "jump": Choice(MOVE, FORWARD | JUMP),
    "turn_left": Choice(MOVE, yaw=-TURN),
    "turn_right": Choice(MOVE, yaw=TURN),
    "spin_left": Choice(MOVE, yaw=-3 * TURN),
    "spin_right": Choice(MOVE, yaw=3 * TURN),
    "look_up": Choice(MOVE, pitch=-TILT),
    "look_down": Choice(MOVE, pitch=TILT),
    "attack": Choice(ATTACK),
    "eat": Choice(EAT, items=FOOD),
    "climb": Choice(CLIMB, items=RUBBLE),
    "place_block": Choice(PLACE, items=RUBBLE),
    "place_table": Choice(PLACE, items=("crafting_table",)),
    "place_furnace": Choice(PLACE, items=("furnace",)),
    "place_torch": Choice(PLACE, items=("torch",)),
    "place_sapling": Choice(PLACE, items=tuple(members("sapling"))),
    "craft_planks": Choice(CRAFT, items=tuple(members("planks")), enough=8),
    "craft_stick": Choice(CRAFT, items=("stick",), enough=2),
    "craft_table": Choice(CRAFT, items=("crafting_table",), enough=1),
    "craft_pickaxe": Choice(CRAFT, items=_tools("pickaxe"), enough=1),
    "craft_axe": Choice(CRAFT, items=_tools("axe"), enough=1),
    "craft_sword": Choice(CRAFT, items=_tools("sword"), enough=1),
    "craft_furnace": Choice(CRAFT, items=("furnace",), enough=1),
    "craft_torch": Choice(CRAFT, items=("torch",), enough=4),
    "smelt": Choice(SMELT, items=("iron_ore", *RAW_FOOD)),
}
NAMES = tuple(CHOICES)
"""The name of each action, by its number."""


def discrete_action(choice: int | str) -> Action:
    """The `Action` that stands for a discrete action, given by number or name. A simulated env of any format takes it.

    It is for the first tick of a step. `hewer.core.action.held` gives the one for the other ticks.
    """
    if isinstance(choice, str):
        choice = NAMES.index(choose("discrete action", choice, NAMES))
    return Action(verb=DISCRETE, item=whole("a discrete action", choice, 0, len(NAMES) - 1))
