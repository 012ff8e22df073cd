"""How an episode starts, checked and in the world's own numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hewer.core import items
from hewer.core.errors import HewerError, choose, number, unknown, whole
from hewer.core.geometry import Vec
from hewer.core.places import Place, read_place
from hewer.core.rules import ANIMALS, BIOMES, ENTITY, HOSTILES, ITEM, ITEMS, item_name
from hewer.world.boxes import CHEST, Box, lay, read_boxes
from hewer.world.entries import check_keys, list_of, read_stacks
from hewer.world.rule_changes import read_rules
from hewer.world.state import FIRST_PLACED_ID

MAX_PLACED = 256
MAX_HEALTH = 1024
DRY_BIOMES = tuple(name for name in BIOMES if not name.endswith(("river", "ocean")))


def placed_id(n: int) -> int:
    """The id of the n-th entry, from 0, of the `entities` reset option. Observations and events show the same id."""
    return FIRST_PLACED_ID + n


class PlacedEntity(NamedTuple):
    """One entry of `entities`."""

    kind: int
    place: Place
    health: float | None = None
    item: int = 0
    amount: int = 0


def _entity(entry: Any) -> PlacedEntity:
    check_keys("an entity", entry, ("type", "pos"), ("health", "item", "count"))
    kind = choose("entity", entry["type"], (*HOSTILES, *ANIMALS, "item"))
    place = read_place("an entity's pos", entry["pos"])
    if kind != "item":
        health = entry.get("health")
        if health is not None:
            health = number(f"a {kind}'s health", health, 0.5, MAX_HEALTH)
        return PlacedEntity(ENTITY[kind], place, health)
    check_keys("a dropped item", entry, ("type", "pos", "item"), ("count",))
    item = ITEM[item_name(entry["item"])]
    amount = whole("a drop's count", entry.get("count", 1), 1, int(items.STACK[item]))
    return PlacedEntity(ENTITY[kind], place, None, item, amount)


def _pos(value: Any) -> Vec:
    place = read_place("pos", value)
    if any(place.relative):
        raise HewerError("pos is what relative places count from, so it must be three numbers")
    return place.coordinates


def _biome(name: Any) -> int:
    biome = choose("biome", name, BIOMES)
    if biome not in DRY_BIOMES:
        raise HewerError(f"{biome} has no dry ground to start on; choose from {', '.join(DRY_BIOMES)}")
    return BIOMES.index(biome)


def _equipment(names: Any) -> dict[int, int]:
    worn: dict[int, int] = {}
    for name in map(item_name, list_of("equipment", names, 5)):
        slot = int(items.WORN_IN[ITEM[name]])
        if slot < 0:
            raise HewerError(f"equipment is armour or a shield; put {name} in the inventory")
        if slot in worn:
            raise HewerError(f"{ITEMS[worn[slot]]} and {name} are worn in the same place")
        worn[slot] = ITEM[name]
    return worn


_READERS: dict[str, Callable[[Any], Any]] = {
    "scene": lambda value: read_boxes("scene", value),
    "blocks": lambda value: read_boxes("blocks", value),
    "biome": _biome,
    "pos": _pos,
    "yaw": lambda value: (number("yaw", value, -1e6, 1e6) + 180) % 360 - 180,
    "pitch": lambda value: number("pitch", value, -90, 90),
    "inventory": lambda value: read_stacks("the inventory", value, items.SLOTS),
    "equipment": _equipment,
    "entities": lambda value: [_entity(entry) for entry in list_of("entities", value, MAX_PLACED)],
    "time": lambda value: whole("time", value, 0, 2**40),
    "health": lambda value: number("health", value, 0.5, 20),
    "food": lambda value: whole("food", value, 0, 20),
    "rules": read_rules,
}
OPTIONS = tuple(_READERS)
"""The names of the reset options, but for `snapshot`."""


@dataclass(frozen=True)
class Setup:
    """The reset options, checked, with names turned into numbers."""

    scene: np.ndarray | None = None
    """Rows of (x0, y0, z0, x1, y1, z1, state) that replace the terrain."""
    blocks: Sequence[Box] = ()
    """What is laid over the terrain or the scene, once it is known where the player starts."""
    chests: Sequence[Box] = ()
    """The entries of both that are chests."""
    biome: int | None = None
    pos: Vec | None = None
    yaw: float = 0.0
    pitch: float = 0.0
    inventory: Sequence[tuple[int, int]] = ()
    """The item and count of each slot."""
    wear: Mapping[int, int] = field(default_factory=dict)
    """By slot, for the tools that are not new."""
    equipment: Mapping[int, int] = field(default_factory=dict)
    """The item in each slot that is worn."""
    entities: Sequence[PlacedEntity] = ()
    time: int = 0
    health: float = 20.0
    food: int = 20
    rules: Mapping[str, Mapping[int, int]] = field(default_factory=dict)

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> "Setup":
        """Read the options of `reset`.

        Raises:
            HewerError: If an option is unknown, or its value will not do.
        """
        for key in options:
            if key not in _READERS:
                raise unknown("reset option", key, [*OPTIONS, "snapshot"])
        read = {key: _READERS[key](value) for key, value in options.items() if value is not None}
        for other in ("pos", "scene"):
            if "biome" in read and other in read:
                raise HewerError(f"biome finds a start in the terrain, so it cannot be given with {other}")
        read["chests"] = [box for box in (*read.get("scene", ()), *read.get("blocks", ())) if box.state == CHEST]
        if "scene" in read:
            if "pos" not in read and any(box.is_relative for box in read["scene"]):
                raise HewerError("a scene with relative places needs a pos to count from")
            read["scene"] = lay(read["scene"], read.get("pos", (0, 0, 0)))
        stacks = read.get("inventory", ())
        read["inventory"] = [(item, count) for item, count, _ in stacks]
        read["wear"] = {slot: wear for slot, (_, _, wear) in enumerate(stacks) if wear}
        return cls(**read)
