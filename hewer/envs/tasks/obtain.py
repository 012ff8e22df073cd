"""Tasks that are won by holding something."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hewer.core import items, rules
from hewer.core.errors import HewerError, whole
from hewer.core.sources import needs_monsters, obtainable
from hewer.envs.tasks.base import Task, state_field
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.truth import Truth

MILESTONES = {
    **{"log": 1, "planks": 2, "stick": 4, "crafting_table": 4, "wooden_pickaxe": 8, "cobblestone": 16},
    **{"furnace": 32, "stone_pickaxe": 32, "iron_ore": 64, "iron_ingot": 128, "iron_pickaxe": 256, "diamond": 1024},
}
MINERL_TICKS = 18_000


def most_carried(name: str) -> int:
    return items.SLOTS * int(items.STACK[rules.ITEM[rules.members(name)[0]]])


@dataclass
class Treechop(Task):
    """MineRL's Treechop: a forest, an iron axe, and +1 a log until 64 are held."""

    max_ticks: int | None = 8_000
    logs: int = 64

    most_held: int = state_field(0)

    wooded = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.logs = whole("logs", self.logs, 1, most_carried("log"))

    def options(self) -> dict[str, Any]:
        return {**super().options(), "inventory": {"iron_axe": 1}}

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        self.most_held = rules.count(truth.inventory, "log")
        return {"text": f"Collect {self.logs} logs.", "items": {"log": self.logs}}

    def judge(self, truth: Truth) -> float:
        # Only a new high pays, so a log that is dropped or placed and taken again does not.
        held = rules.count(truth.inventory, "log")
        reward = max(min(held, self.logs) - self.most_held, 0)
        self.most_held += reward
        self.success, self.watching = held >= self.logs, False
        return float(reward)


@dataclass
class Obtain(Task):
    """Hold `count` of an item, or of a group such as `log`, for a reward of 1."""

    max_ticks: int | None = 24_000
    mobs: bool = None  # type: ignore[assignment]
    """Left out, monsters spawn only if the item cannot be had without them."""
    item: str = "stone_pickaxe"
    count: int = 1

    def __post_init__(self) -> None:
        self.item = rules.item_or_group(self.item)
        self.mobs = needs_monsters(self.item) if self.mobs is None else self.mobs
        super().__post_init__()
        if obtainable().isdisjoint(rules.members(self.item)):
            raise HewerError(f"{self.item} cannot be obtained in survival in this world")
        self.count = whole(f"the count of {self.item}", self.count, 1, most_carried(self.item))

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        return {"text": f"Obtain {self.count} {self.item}.", "items": {self.item: self.count}}

    def judge(self, truth: Truth) -> float:
        self.success, self.watching = rules.count(truth.inventory, self.item) >= self.count, False
        return float(self.success and truth.health > 0)


@dataclass
class ObtainDiamond(Task):
    """MineRL's ObtainDiamond: each milestone pays once, when first obtained, and the diamond ends the episode."""

    max_ticks: int | None = 36_000
    mobs: bool = True

    unpaid: dict[str, int] = state_field({})
    """The milestones not yet reached, and how many of each the player started with."""
    early: bool = state_field(False)

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        self.unpaid = {name: rules.count(truth.inventory, name) for name in MILESTONES}
        return {"text": "Obtain a diamond.", "items": {"diamond": self.unpaid["diamond"] + 1}}

    def judge(self, truth: Truth) -> float:
        inventory = truth.inventory
        reached = [name for name, given in self.unpaid.items() if rules.count(inventory, name) > given]
        for name in reached:
            del self.unpaid[name]
        self.success, self.watching = "diamond" not in self.unpaid, False
        self.early = truth.tick <= MINERL_TICKS
        return float(sum(MILESTONES[name] for name in reached))

    def info(self) -> dict[str, Any]:
        return {"success": self.success, "success_within_18000": self.success and self.early}
