"""The benchmark for reinforcement learning: one life in an open world, with a reward for each new achievement."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from hewer.core.rules import DAY
from hewer.envs.tasks.base import NEVER, Task, TimeLimit, state_field
from hewer.envs.tasks.conditions import Condition
from hewer.envs.tasks.conditions.flood_fill import is_sealing
from hewer.envs.tasks.conditions.ledger import TAKEN_BACK, Ledger
from hewer.envs.tasks.conditions.moment import Moment, cell_of
from hewer.envs.tasks.conditions.reader import ConditionReader
from hewer.envs.tasks.conditions.shapes import Enclosed
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.truth import Truth

DEEDS: dict[str, dict[str, Any]] = {
    "collect_dirt": {"picked_up": "dirt"},
    "collect_sapling": {"picked_up": "sapling"},
    "collect_log": {"picked_up": "log"},
    "collect_cobblestone": {"picked_up": "cobblestone"},
    "collect_coal": {"picked_up": "coal"},
    "collect_iron_ore": {"picked_up": "iron_ore"},
    "collect_diamond": {"picked_up": "diamond"},
    "craft_planks": {"crafted": "planks"},
    "craft_stick": {"crafted": "stick"},
    "craft_table": {"crafted": "crafting_table"},
    "craft_wooden_pickaxe": {"crafted": "wooden_pickaxe"},
    "craft_wooden_sword": {"crafted": "wooden_sword"},
    "craft_stone_pickaxe": {"crafted": "stone_pickaxe"},
    "craft_stone_sword": {"crafted": "stone_sword"},
    "craft_furnace": {"crafted": "furnace"},
    "craft_torch": {"crafted": "torch"},
    "craft_iron_pickaxe": {"crafted": "iron_pickaxe"},
    "craft_iron_sword": {"crafted": "iron_sword"},
    "place_block": {"placed": ["dirt", "cobblestone"]},
    "place_table": {"placed": "crafting_table"},
    "place_furnace": {"placed": "furnace"},
    "place_torch": {"placed": "torch"},
    "smelt_iron": {"smelted": "iron_ingot"},
    "cook_meat": {"smelted": ["cooked_beef", "cooked_porkchop", "cooked_mutton", "cooked_chicken"]},
    "eat_food": {"ate": {}},
    "kill_animal": {"killed": "animal"},
    "kill_zombie": {"killed": "zombie"},
    "kill_skeleton": {"killed": "skeleton"},
    "kill_spider": {"killed": "spider"},
}
"""The achievements that one event earns, in the language of conditions."""
SHELTER = "build_shelter"
NIGHT = "survive_night"
ACHIEVEMENTS = (*DEEDS, SHELTER, NIGHT)
"""Every achievement's name. Stored curves number them in this order."""
SHELTER_CELLS = 32
"""The most cells that a shelter may have."""

_GOAL = "In one life, do as many of these as you can: {}."
_WANTED = ("dirt", "sapling", "wooden_sword", "stone_sword", "cooked_beef", "torch", "iron_sword", "diamond")
"""The goal as items to hold. The making of these takes in every achievement that collects, crafts or smelts."""


@cache
def _conditions() -> dict[str, Condition]:
    return {name: ConditionReader(()).read(deed, (name,)) for name, deed in DEEDS.items()}


def _is_sheltered(now: Moment) -> bool:
    x, y, z = cell_of(now.pos)
    overhead = now.truth.blocks_in((x, y + 1, z), (x, y + SHELTER_CELLS, z)).ravel().tolist()
    # Most blocks are placed under the open sky, and that is much quicker to see than a leak is.
    return any(map(is_sealing, overhead)) and Enclosed(at_most=SHELTER_CELLS, corners=False).update(now)


@dataclass
class Achievements(Task):
    """One life of at most a day, from an afternoon in a forest, with nothing. Each achievement pays 1, once.

    `info["achievements"]` lists those of the episode so far, in the order in which they came. To have them all is a
    success.
    """

    max_ticks: TimeLimit = DAY
    mobs: bool = True
    time: int | None = 9000

    unlocked: list[str] = state_field([])

    wooded = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._open: dict[str, Condition] = {}
        """The conditions of the deeds that are still to do."""
        self._ledger = Ledger()

    @property
    def events_needed(self) -> frozenset[str]:
        return frozenset({"slept"}).union(*(condition.events_needed for condition in _conditions().values()))

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        self._open = {name: replace(condition) for name, condition in _conditions().items()}
        now = Moment(truth, self._ledger, False)
        for condition in self._open.values():
            condition.update(now)
        self.wake_at = truth.tick + DAY - truth.time
        self._watch_if(False, Achievements)
        text = _GOAL.format(", ".join(name.replace("_", " ") for name in ACHIEVEMENTS))
        return {"text": text, "items": dict.fromkeys(_WANTED, 1), "survive": True}

    def judge(self, truth: Truth) -> float:
        # The world wakes the judge for any command or use, and most of those change nothing.
        if not truth.is_eventful and truth.tick < self.wake_at:
            return 0.0
        now = Moment(truth, self._ledger, False)
        kinds = {event.kind for event in now.events if event.player == truth.player}
        # A block that is taken back is owed, so that picking it up again is not collecting it.
        owed = any(event.kind == TAKEN_BACK for event in now.events)
        new = [name for name, deed in self._open.items() if (owed or deed.kind in kinds) and deed.update(now)]
        for name in new:
            del self._open[name]
        if "placed" in kinds and SHELTER not in self.unlocked and _is_sheltered(now):
            new.append(SHELTER)
        if NIGHT not in self.unlocked and (truth.tick >= self.wake_at or "slept" in kinds) and truth.health > 0:
            new.append(NIGHT)
            self.wake_at = NEVER
        self.unlocked += new
        self.success = len(self.unlocked) == len(ACHIEVEMENTS)
        return float(len(new))

    def info(self) -> dict[str, Any]:
        progress = len(self.unlocked) / len(ACHIEVEMENTS)
        return {"success": self.success, "progress": progress, "achievements": list(self.unlocked)}

    def dump_memory(self) -> dict[str, Any]:
        return {
            "success": self.success,
            "unlocked": self.unlocked,
            "dawn": self.wake_at,
            "ledger": self._ledger.state_dict(),
            "open": {name: condition.memory() for name, condition in self._open.items()},
        }

    def load_memory(self, memory: dict[str, Any]) -> None:
        self.success = memory["success"]
        self.unlocked = list(memory["unlocked"])
        self.wake_at = memory["dawn"]
        self._ledger.load_state_dict(memory["ledger"])
        self._open = {name: replace(deed) for name, deed in _conditions().items() if name not in self.unlocked}
        for name, condition in self._open.items():
            for key in condition.memory():
                setattr(condition, key, memory["open"][name][key])
        self._watch_if(False, Achievements)
