"""What a program can ask: the text interface's queries, and each part of the state by a function of its own."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from hewer.core import blocks, rules
from hewer.core.errors import HewerError, choose, whole
from hewer.core.geometry import Cell, Vec
from hewer.core.mission import Mission
from hewer.core.names import nearest_item
from hewer.core.percept import Percept
from hewer.core.settings import REQUIRED
from hewer.text import QUERIES as SHARED_QUERIES
from hewer.text import Memory
from hewer.text.memory import nearest_in_view


class Unmet(Exception):
    """A precondition is missing, which is no fault of the program's."""


def blocks_shown(now: Percept) -> list[str]:
    """The kinds of block in an observation, the commonest first."""
    if "blocks" not in now.obs:
        return []
    counts = np.bincount(now.obs["blocks"], minlength=256)
    counts[[blocks.AIR, blocks.UNKNOWN]] = 0
    return list(dict.fromkeys(blocks.NAMES[state] for state in np.argsort(-counts, kind="stable") if counts[state]))


class Queries:
    """Each public method is a function that programs can call. Its docstring goes into the model's prompt.

    These read the latest observation. The shared queries also read what has been seen before.
    """

    def __init__(self, now: Percept, mission: Mission) -> None:
        self._now = now
        self._mission = mission

    def count(self, item: str) -> int:
        """How many are held."""
        return self._now.count(nearest_item(item))

    def short(self, item: str, n: int, per: int = 1) -> int:
        """How many lots of `per` it takes to be holding n; 0 if n are held."""
        lacking = whole("n", n, 0, 10**6) - self.count(item)
        return max(math.ceil(lacking / whole("per", per, 1, 10**6)), 0)

    def inventory(self) -> dict[str, int]:
        """Everything held, as {item: count}."""
        return dict(self._now.inventory)

    def position(self) -> Cell:
        """The cell (x, y, z) that the player stands in."""
        return self._now.cell

    def home(self) -> Vec:
        """Where `return_home` goes."""
        return self._mission.home

    def health(self) -> float:
        """From 0 to 20."""
        return self._now.health

    def food(self) -> float:
        """From 0 to 20."""
        return self._now.food

    def is_night(self) -> bool:
        """Whether monsters can be abroad."""
        return rules.is_night(self._now.time)

    def biome(self) -> str:
        """Its name."""
        return self._now.biome

    def nearby_blocks(self) -> list[str]:
        """The kinds of block that are seen."""
        return blocks_shown(self._now)

    def nearby_entities(self) -> list[str]:
        """The mobs that are seen, nearest first."""
        return [seen.kind for seen in sorted(self._now.entities, key=lambda seen: seen.distance) if seen.kind != "item"]

    def find_block(self, block: str) -> Cell | None:
        """The nearest cell that is seen to hold a block, or None."""
        wanted = blocks.any_of(choose("block", block, (*blocks.BLOCK, "log", "leaves", "door")))
        return next(iter(nearest_in_view(self._now, wanted, 1)), None)

    def block_at(self, x: int, y: int, z: int) -> str | None:
        """The block in a cell, or None if it is not seen."""
        state = self._now.block(*(whole("a coordinate", value, -rules.BORDER, rules.BORDER) for value in (x, y, z)))
        return None if state == blocks.UNKNOWN else blocks.NAMES[state]

    def require(self, condition: object, need: str = "a precondition") -> None:
        """Stop, saying what is needed, unless the condition holds. It does not count against a skill."""
        if not condition:
            raise Unmet(f"needs {need!s:.200}")


QUERIES = {name: method for name, method in vars(Queries).items() if not name.startswith("_")}


def ask(name: str, args: tuple[Any, ...], named: Mapping[str, Any], memory: Memory) -> Any:
    """The answer to one of the shared queries, as plain data."""
    query = SHARED_QUERIES[name]
    fields = list(query.arguments())
    if len(args) > len(fields):
        raise HewerError(f"{name} takes at most {len(fields)} arguments ({', '.join(fields)})")
    return query.from_arguments({**dict(zip(fields, args, strict=False)), **named}).data(memory)


def queries_text() -> list[tuple[str, str]]:
    """Each query's signature and what it gives."""
    rows = []
    for name, method in QUERIES.items():
        _, *parts = inspect.signature(method).parameters.values()
        arguments = (part.name if part.default is part.empty else f"{part.name}={part.default!r}" for part in parts)
        rows.append((f"{name}({', '.join(arguments)})", inspect.getdoc(method) or ""))
    for name, query in SHARED_QUERIES.items():
        settings = query.arguments().values()
        arguments = (one.name if one.default is REQUIRED else f"{one.name}={one.default!r}" for one in settings)
        rows.append((f"{name}({', '.join(arguments)})", inspect.getdoc(query.data) or ""))
    return rows
