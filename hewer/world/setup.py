"""How an episode starts, checked and in the world's own numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from hewer.core import items
from hewer.core.blocks import BLOCK, CROPS, any_of, block_name
from hewer.core.errors import HewerError, choose, number, unknown, whole
from hewer.core.geometry import Vec
from hewer.core.rules import ANIMALS, BORDER, ENTITY, HEIGHT, HOSTILES, ITEM, item_name
from hewer.world.chunks.scene_boxes import holds_more_than
from hewer.world.chunks.scene_fixtures import fit_fixtures
from hewer.world.state import MAX_CONTAINERS, MAX_TIMERS

MAX_BOXES = 100_000
MAX_PLACED = 256
_ROOM = (
    ("chests and furnaces", any_of("chest", "furnace"), MAX_CONTAINERS),
    ("crops and saplings", any_of(*CROPS, "sapling"), MAX_TIMERS),
)


def placed_id(n: int) -> int:
    """The id of the n-th entry, from 0, of the `entities` reset option. Observations and events show the same id."""
    return 1001 + n


def _keys(what: str, entry: Any, required: Sequence[str], optional: Sequence[str] = ()) -> None:
    if not isinstance(entry, Mapping):
        raise HewerError(f"{what} is a mapping with {', '.join(required)}, not {entry!r:.60}")
    for key in entry:
        if key not in (*required, *optional):
            raise unknown(f"key in {what}", key, [*required, *optional])
    for key in required:
        if key not in entry:
            raise HewerError(f"{what} needs {key!r}")


def _list(what: str, value: Any, most: int) -> Sequence[Any]:
    if isinstance(value, (str, Mapping)) or not hasattr(value, "__len__") or len(value) > most:
        raise HewerError(f"{what} must be a list of at most {most:,}, not {value!r:.60}")
    return value


def _point(what: str, value: Any, check: Any = number, heights: tuple[int, int] = (-64, 4 * HEIGHT)) -> Any:
    if len(_list(what, value, 3)) != 3:
        raise HewerError(f"{what} is [x, y, z], not {value!r:.60}")
    limits = ((-BORDER, BORDER), heights, (-BORDER, BORDER))
    return tuple(check(f"{axis} of {what}", v, *limit) for axis, v, limit in zip("xyz", value, limits, strict=True))


def _boxes(scene: Any) -> np.ndarray:
    rows = []
    for box in _list("scene", scene, MAX_BOXES):
        _keys("a scene's box", box, ("from", "to", "block"))
        a, b = (_point(f"a box's {key!r}", box[key], whole, (0, HEIGHT - 1)) for key in ("from", "to"))
        rows.append((*map(min, a, b), *map(max, a, b), BLOCK[block_name(box["block"])]))
    boxes = np.array(rows, np.int64).reshape(-1, 7)
    for what, states, most in _ROOM:
        if holds_more_than(boxes, states, most):
            raise HewerError(f"a world has room for {most:,} {what}, and this scene has more")
    return fit_fixtures(boxes)


def _stacks(inventory: Any) -> list[tuple[int, int]]:
    if not isinstance(inventory, Mapping):
        raise HewerError(f"inventory is a mapping of item to count, not {inventory!r:.60}")
    stacks = []
    for name, wanted in inventory.items():
        item = ITEM[item_name(name)]
        count = whole(f"the count of {name}", wanted, 0, 64 * items.SLOTS)
        most = int(items.STACK[item])
        stacks += [(item, min(most, count - done)) for done in range(0, count, most)]
    if len(stacks) > items.SLOTS:
        raise HewerError(f"that inventory needs {len(stacks)} slots and a player has {items.SLOTS}")
    return stacks


def _entity(entry: Any) -> tuple[int, Vec, int, int]:
    _keys("an entity", entry, ("type", "pos"), ("item", "count"))
    kind = choose("entity", entry["type"], (*HOSTILES, *ANIMALS, "item"))
    pos = _point("an entity's pos", entry["pos"])
    if kind != "item":
        return ENTITY[kind], pos, 0, 0
    _keys("a dropped item", entry, ("type", "pos", "item"), ("count",))
    item = ITEM[item_name(entry["item"])]
    return ENTITY[kind], pos, item, whole("a drop's count", entry.get("count", 1), 1, int(items.STACK[item]))


@dataclass(frozen=True)
class Setup:
    """The reset options, checked, with names turned into numbers."""

    scene: np.ndarray | None = None
    """Rows of (x0, y0, z0, x1, y1, z1, state) that replace the terrain."""
    pos: Vec | None = None
    yaw: float = 0.0
    pitch: float = 0.0
    inventory: Sequence[tuple[int, int]] = field(default_factory=list)
    entities: Sequence[tuple[int, Vec, int, int]] = field(default_factory=list)
    time: int = 0
    health: float = 20.0
    food: int = 20

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> "Setup":
        """Read the options of `reset`.

        Raises:
            HewerError: If an option is unknown, or its value will not do.
        """
        readers: dict[str, Any] = {
            "scene": _boxes,
            "pos": lambda value: _point("pos", value),
            "yaw": lambda value: (number("yaw", value, -1e6, 1e6) + 180) % 360 - 180,
            "pitch": lambda value: number("pitch", value, -90, 90),
            "inventory": _stacks,
            "entities": lambda value: [_entity(entry) for entry in _list("entities", value, MAX_PLACED)],
            "time": lambda value: whole("time", value, 0, 2**40),
            "health": lambda value: number("health", value, 0.5, 20),
            "food": lambda value: whole("food", value, 0, 20),
        }
        for key in options:
            if key not in readers:
                raise unknown("reset option", key, [*(f.name for f in fields(cls)), "snapshot"])
        return cls(**{key: readers[key](value) for key, value in options.items() if value is not None})
