"""The inventory menu of the play window: lists whose lines are inventory commands."""

from typing import NamedTuple

from hewer.core import rules
from hewer.core.items import CHEST_SLOTS
from hewer.core.observation import Observation, inventory_of
from hewer.runtime.extras import needing_extra

with needing_extra("play"):
    import pygame

CHEST = 1
FURNACE = 2
_LINE = 20
_MARGIN = 12


class Entry(NamedTuple):
    label: str
    command: str
    """For a left click."""
    right_command: str = ""
    """For a right click."""


def _carried(name: str, count: int, container: int) -> Entry:
    verb = "deposit" if container == CHEST else "equip"
    if container == FURNACE and (name in rules.SMELTING or name in rules.FUEL):
        smelt = f"smelt {name}"
        fuel = f"fuel {name}"
        return Entry(f"{count} {name}", smelt if name in rules.SMELTING else fuel, fuel)
    return Entry(f"{count} {name}", f"{verb} {name}", f"discard {name}")


def _craftable(recipe: rules.Recipe) -> Entry:
    where = " (table)" if recipe.table else ""
    return Entry(f"{recipe.count} {recipe.result}{where}", f"craft {recipe.result}")


def columns(obs: Observation) -> dict[str, list[Entry]]:
    """What can be done now, under each list's heading."""
    inventory = inventory_of(obs["item_ids"].tolist(), obs["counts"].tolist())
    container, _, _, *slots = obs["container"].tolist()
    recipes = {
        recipe.result: _craftable(recipe)
        for recipe in rules.RECIPES
        if all(rules.count(inventory, name) >= count for name, count in recipe.needs.items())
    }
    clicks = {CHEST: "click stores", FURNACE: "click smelts, right click burns"}.get(container, "click equips")
    lists = {
        f"Carried: {clicks}": [_carried(name, count, container) for name, count in inventory.items()],
        "Craft": list(recipes.values()),
    }
    if container:
        stored = inventory_of(slots[:CHEST_SLOTS], slots[CHEST_SLOTS:])
        heading = f"{'Chest' if container == CHEST else 'Furnace'}: click takes"
        lists[heading] = [Entry(f"{count} {name}", f"withdraw {name}") for name, count in stored.items()]
    return lists


def draw_menu(screen: pygame.Surface, font: pygame.font.Font, obs: Observation) -> list[tuple[pygame.Rect, Entry]]:
    """Returns where each line was drawn. A list too long for the window runs on in the next column."""
    screen.fill((70, 70, 70), special_flags=pygame.BLEND_MULT)
    rows = max((screen.get_height() - 2 * _MARGIN) // _LINE - 3, 1)
    parts = [
        (heading if first == 0 else "", entries[first : first + rows])
        for heading, entries in columns(obs).items()
        for first in range(0, max(len(entries), 1), rows)
    ]
    width = screen.get_width() // max(len(parts), 3)
    places = []
    for column, (heading, entries) in enumerate(parts):
        left = _MARGIN + column * width
        screen.blit(font.render(heading, True, "gold"), (left, _MARGIN))
        for row, entry in enumerate(entries, 1):
            box = pygame.Rect(left, _MARGIN + row * _LINE, width - _MARGIN, _LINE)
            if box.collidepoint(pygame.mouse.get_pos()):
                screen.fill((90, 90, 90), box)
            screen.blit(font.render(entry.label, True, "white"), box.move(0, 3))
            places.append((box, entry))
    return places
