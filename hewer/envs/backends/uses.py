"""Tells whether a press of `use` had an effect. A server does not say, so it is read from what changes afterwards."""

from typing import NamedTuple

from hewer.core import blocks, items
from hewer.core.geometry import Cell
from hewer.core.percept import Percept
from hewer.core.rules import ENTITY, ITEM
from hewer.world.mirror import Mirror

_ANSWER_TICKS = 40
"""Ticks within which a change is taken for the server's answer."""
_TOOLS = items.table(lambda name: name.endswith(("_hoe", "shears", "flint_and_steel", "bone_meal", "bucket")), bool)
"""Items that wear, dwindle or change when they work."""
_SWINGS = blocks.any_of("door", "oak_fence_gate", "oak_trapdoor")
_OPENS = blocks.any_of("chest", "furnace")
_SCOOPED = {ITEM["water_bucket"]: blocks.WATER, ITEM["lava_bucket"]: blocks.LAVA}
_BED = blocks.any_of("white_bed")
_BUCKET = ITEM["bucket"]
_MILK = ITEM["milk_bucket"]


class _Press(NamedTuple):
    tick: int
    target: int
    """A block's state, or a mob numbered as in the `ids` image."""
    cell: Cell | None
    entity: int
    slot: int
    stack: tuple[int, int, int]
    filled: dict[int, int]
    """How many buckets of each fluid were held."""
    asleep: bool


class UseDetector:
    """Watches the mirror after a press of `use`, and records the use in it if something changes."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._truth = mirror.worlds.truth()
        self._press: _Press | None = None

    def _filled(self) -> dict[int, int]:
        slots = self._mirror.person["slots"]
        return {bucket: int(slots["n"][slots["item"] == bucket].sum()) for bucket in _SCOOPED}

    def press(self, now: Percept) -> None:
        """Call this as `use` is sent, with what the player then sees."""
        person = self._mirror.person
        aim = now.aim
        kinds = [seen.type for seen in self._truth.entities if seen.id == aim.entity]
        target = blocks.FIRST_ENTITY + ENTITY[kinds[0]] if kinds else aim.state
        slot = int(person["held"])
        stack = person["slots"][slot].item()
        cell = None if aim.entity else aim.cell
        self._press = _Press(
            self._truth.tick, target, cell, aim.entity or 0, slot, stack, self._filled(), bool(person["asleep"])
        )

    def watch(self, opened: bool) -> None:
        """Call this after each frame. `opened` is whether a container has come into use with it."""
        press = self._press
        if press and self._truth.tick - press.tick > _ANSWER_TICKS and not opened:
            self._press = None
        elif press and (target := self._affected(press, opened)):
            self._mirror.note_use(target, press.stack[0], press.cell, press.entity)
            self._press = None

    def _affected(self, press: _Press, opened: bool) -> int:
        """What the press has worked on, or 0."""
        person = self._mirror.person
        item = press.stack[0]
        if press.cell and _OPENS[press.target] and opened:
            return press.target
        if press.cell and _SWINGS[press.target] and self._truth.state_at(*press.cell) != press.target:
            return press.target
        if press.cell and _BED[press.target] and person["asleep"] and not press.asleep:
            return press.target
        if not _TOOLS[item] or item == _MILK or person["slots"][press.slot].item() == press.stack:
            return 0
        filled = self._filled()
        scooped = [fluid for bucket, fluid in _SCOOPED.items() if filled[bucket] > press.filled[bucket]]
        return scooped[0] if item == _BUCKET and scooped else press.target

    def forget(self) -> None:
        """Call this when something else may change what is watched, such as a command or a dig."""
        self._press = None
