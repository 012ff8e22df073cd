"""Tasks that are won by holding something."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from hewer.core import items, rules
from hewer.core.errors import HewerError, whole
from hewer.core.settings import between
from hewer.core.sources import needs_monsters, obtainable
from hewer.envs.tasks.base import Task, TimeLimit, state_field
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.truth import Truth

MILESTONES = {
    "log": 1,
    "planks": 2,
    "stick": 4,
    "crafting_table": 4,
    "wooden_pickaxe": 8,
    "cobblestone": 16,
    "furnace": 32,
    "stone_pickaxe": 32,
    "iron_ore": 64,
    "iron_ingot": 128,
    "iron_pickaxe": 256,
    "diamond": 1024,
}
MINERL_TICKS = 18_000
Count = Annotated[int, between(1, 64 * items.SLOTS)]


def most_carried(name: str) -> int:
    """How many of an item or a group fill an inventory."""
    return items.SLOTS * int(items.STACK[rules.ITEM[rules.members(name)[0]]])


@dataclass
class Treechop(Task):
    """MineRL's Treechop: a forest, an iron axe, and +1 a log until 64 are held.

    Args:
        logs: How many logs to hold.
    """

    max_ticks: TimeLimit = 8_000
    logs: Annotated[int, between(1, most_carried("log"))] = 64

    most_held: int = state_field(0)

    wooded = True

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
        self.success = held >= self.logs
        self._watch_if(False, Treechop)
        return float(reward)


@dataclass
class Obtain(Task):
    """Hold `count` of an item, or of a group such as `log`, for a reward of 1.

    Args:
        mobs: Whether hostile mobs spawn. By default they do only if the item cannot be had without them.
        item: The item or the group.
        count: How many to hold.
    """

    max_ticks: TimeLimit = 24_000
    mobs: bool = None  # type: ignore[assignment]
    item: str = "stone_pickaxe"
    count: Count = 1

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
        self.success = rules.count(truth.inventory, self.item) >= self.count
        self._watch_if(False, Obtain)
        return float(self.success and truth.health > 0)


@dataclass
class ObtainDiamond(Task):
    """MineRL's ObtainDiamond: each milestone pays once, when first obtained, and the diamond ends the episode."""

    max_ticks: TimeLimit = 36_000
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
        self.success = "diamond" not in self.unpaid
        self._watch_if(False, ObtainDiamond)
        self.early = truth.tick <= MINERL_TICKS
        return float(sum(MILESTONES[name] for name in reached))

    def info(self) -> dict[str, Any]:
        return {"success": self.success, "success_within_18000": self.success and self.early}
