"""`backend: minerl`. MineRL pins an old gym and an old NumPy, so it runs in a worker under its own interpreter."""

import math
import os
import shutil
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from hewer.core import action as keys
from hewer.core import blocks, items
from hewer.core.action import BUTTONS, Action
from hewer.core.errors import HewerError, SetupError
from hewer.core.observation import GRID, SIDEWAYS, VERTICAL
from hewer.core.rules import DAY, ITEMS, members
from hewer.core.settings import between, checked
from hewer.core.sources import SOURCES
from hewer.envs.backends import game_names
from hewer.envs.backends.base import Backend, Ended
from hewer.envs.backends.old_names import ITEM_OF, OLD_ID, new_name, old_stack, old_word
from hewer.envs.backends.pipe import Broken, Pipe, Silent
from hewer.envs.tasks import Task
from hewer.envs.tasks.harvest import Harvest
from hewer.envs.tasks.navigate import Navigate
from hewer.envs.tasks.obtain import Obtain
from hewer.world.mirror import Other, Stack
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup

WORKER = Path(__file__).parent / "programs/worker.py"
TITLES = {"1.0": "MineRL 1.0", "0.4": "MineRL 0.4", "minestudio": "MineStudio", None: "MineRL"}
INSTALL = "install MineRL 1.0 there (pip install git+https://github.com/minerllabs/minerl, with JDK 8)"
_MENUS = ("smelt", "deposit", "withdraw", "give")
_BY_HAND = ("torch", "stick", "planks", "crafting_table")
_OLD_TOOLS = tuple(f"{tier}_{tool}" for tier in ("wooden", "stone", "iron") for tool in ("axe", "pickaxe"))
_OLD_BLOCKS = ("dirt", "stone", "cobblestone", "crafting_table", "furnace", "torch")
_OLD_SMELTS = {"iron_ore": "iron_ingot", "log": "coal"}
_OLD_PRODUCTS = (*_BY_HAND, *_OLD_TOOLS, "furnace", "iron_ingot", "charcoal")
_OLD_FOV = 130.0
"""0.4 ships its game with `fov:1.5`, which is 70 degrees and 40 for each unit."""
_LAUNCHES = 2
_SETTABLE = {
    "1.0": {"inventory", "pos", "yaw", "pitch"},
    "0.4": {"inventory", "pos", "yaw", "pitch", "time"},
    "minestudio": {"inventory"},
}
"""The reset options that each flavour takes."""


def interpreter(python: str | Path | None) -> str:
    """The path of the Python that is to run MineRL. Raises `HewerError` if there is none."""
    named = os.path.expanduser(str(python or os.environ.get("HEWER_MINERL_PYTHON") or sys.executable))
    if not (found := shutil.which(named)):
        raise HewerError(f"there is no Python interpreter {named!r:.120}")
    return found


def probe(python: str) -> dict[str, Any]:
    """What an interpreter has installed. It launches no game."""
    pipe = Pipe([python, str(WORKER)])
    try:
        return pipe.receive(60)[0]
    except Broken as cause:
        raise HewerError(f"{python} cannot run Hewer's worker, which needs Python 3.7 or newer: {cause}") from None
    finally:
        pipe.close()


def fill_slots(slots: list[Stack], totals: Mapping[int, int]) -> None:
    """Stock MineRL gives totals and no slots, so follow the game's rule: join a stack, or take the first gap."""
    left = Counter(totals)
    for n, (item, _, _) in enumerate(slots):
        count = min(left[item], int(items.STACK[item]))
        slots[n] = (item, count, 0) if count else (0, 0, 0)
        left[item] -= count
    for item, count in left.items():
        while count > 0 and (0, 0, 0) in slots:
            slots[slots.index((0, 0, 0))] = item, min(count, int(items.STACK[item])), 0
            count -= int(items.STACK[item])


def _old_can_give(name: str) -> bool:
    """Whether an item, or any of a group, can be dug, hunted, or made by one of 0.4's actions."""
    ways = [way for way in SOURCES if way.item in members(name) and way.item in OLD_ID]
    return any(way.how in ("mine", "hunt") or old_word(way.item) in _OLD_PRODUCTS for way in ways)


class MineRL(Backend):
    """MineRL 1.0, MineRL 0.4 or MineStudio, whichever an interpreter has. Times are in seconds.

    Args:
        python: That interpreter. By default, the one in `HEWER_MINERL_PYTHON`, or else Hewer's own.
        step_timeout: The time for a step after which the game counts as hung.
        reset_timeout: The same for a reset.
        restart_every: The episodes after which the game is started again, since it leaks memory.
    """

    name = "minerl"
    why_not = "stock MineRL gives no blocks or entities, and MineStudio gives those only in a box around the player"
    # It notes digs and placings for the HUD too, but cannot say where they were, which a judge of them must know.
    events = frozenset({"killed", "hurt"})

    @checked
    def __init__(
        self,
        python: str | Path | None = None,
        step_timeout: Annotated[float, between(0.05, 86_400)] = 60,
        reset_timeout: Annotated[float, between(0.05, 86_400)] = 900,
        restart_every: Annotated[int, between(1, 10**9)] = 8,
    ) -> None:
        super().__init__()
        self._step_timeout = step_timeout
        self._reset_timeout = reset_timeout
        self._restart_every = restart_every
        self.python = interpreter(python)
        self.flavour = probe(self.python)["flavour"]
        self.about = f"{TITLES[self.flavour]}, on hard difficulty"
        if self.flavour == "0.4":
            self.fov = _OLD_FOV
        else:
            self.about += ", where monsters always spawn"
        self.modes = ("pixels", "state", "both") if self.flavour == "minestudio" else ("pixels",)
        self.lacks = (*_MENUS, "use", "eat" if self.flavour == "0.4" else "craft")
        self.pipe: Pipe | None = None
        self._frame: np.ndarray | None = None
        self._start: dict[str, Any] = {}
        self._episodes = 0
        self._sensor = Sensor(self.mirror.worlds, "state")

    def check(self, task: Task, given: Mapping[str, Any]) -> None:
        title = TITLES[self.flavour]
        old = self.flavour == "0.4"
        if self.flavour is None:
            advice = "or name another with the backend's python setting or HEWER_MINERL_PYTHON"
            raise HewerError(f"{self.python} has neither MineRL nor MineStudio; {INSTALL}, {advice}")
        refusal = f"{task.name} cannot be judged on {title}, which does not say"
        if isinstance(task, Navigate):
            raise HewerError(f"{refusal} where there is ground to go to")
        if old and isinstance(task, Harvest):
            raise HewerError(f"{refusal} which blocks are broken")
        if old and isinstance(task, Obtain) and not _old_can_give(task.item):
            raise HewerError(f"{title} has no action that makes {task.item}")
        for slot, _ in Setup.parse(given).inventory if old else ():
            if slot and ITEMS[slot] not in OLD_ID:
                raise HewerError(f"{title} has no {ITEMS[slot]}")
        settable = _SETTABLE[self.flavour]
        wanted = set(given)
        if task.options().get("time") is not None:
            wanted.add("time")
        for key in sorted(wanted - settable):
            raise HewerError(f"{title} cannot set {key} at a reset; it takes {', '.join(sorted(settable))}")
        if given.keys() & {"yaw", "pitch"} and "pos" not in given:
            raise HewerError(f"{title} can set yaw and pitch only together with pos")

    def begin(self, seed: int, task: Task, start: Mapping[str, Any]) -> None:
        setup = Setup.parse(start)
        old = self.flavour == "0.4"
        named = [(ITEMS[item], n) for item, n in setup.inventory]
        stacks = [old_stack(name, n) if old else {"type": name, "quantity": n} for name, n in named]
        wanted: dict[str, Any] = {"inventory": stacks, "wooded": task.wooded, "old_items": [*ITEM_OF] if old else []}
        wanted |= {"pos": setup.pos, "look": [setup.yaw, setup.pitch], "time": setup.time % DAY, "mobs": task.mobs}
        wanted["blocks"] = self.mode != "pixels"
        # The game leaks memory, and MineStudio takes its start only once.
        if self._episodes >= self._restart_every or (self.flavour == "minestudio" and wanted != self._start):
            self.close()
        for launches in range(1, _LAUNCHES + 1):
            try:
                if self.pipe is None:
                    self.pipe = Pipe([self.python, str(WORKER)])
                    self._episodes = 0
                    self._ask(None, self._reset_timeout)
                report = self._ask({"start": wanted, "seed": seed % 2**63}, self._reset_timeout)
                break
            except Ended as cause:
                self.close()
                if launches == _LAUNCHES:
                    advice = "`hewer doctor --backend minerl` checks what it needs"
                    raise SetupError(f"{TITLES[self.flavour]} would not start ({cause}); {advice}") from None
        self._start = wanted
        self._episodes = self._episodes + 1
        self._ignored_commands = 0
        self._last_report: Mapping[str, Any] = report
        self._slots = [(item, n, 0) for item, n in setup.inventory] + [(0, 0, 0)] * (items.SLOTS - len(setup.inventory))
        self._pressed = 0
        self.mirror.clear()
        self.mirror.record["time"] = setup.time
        self._copy_report(report, True)

    def _ask(self, request: dict[str, Any] | None, seconds: float) -> dict[str, Any]:
        assert self.pipe
        if request:
            self.pipe.send(request)
        try:
            report, raw = self.pipe.receive(seconds)
        except Broken as cause:
            raise Ended(f"game {'hung' if isinstance(cause, Silent) else 'crashed'}: {cause}") from None
        if "refusal" in report:
            self.close()
            raise SetupError(report["refusal"])
        if "error" in report:
            raise Ended(f"game error: {' '.join(report['error'].split()):.200}")
        if raw:
            self._frame = np.frombuffer(raw, np.uint8).reshape(report["shape"])
        return report

    def _minerl_action(self, action: Action) -> dict[str, Any]:
        """Buttons go as whole numbers, since the game drops the connection at anything else."""
        buttons = action.buttons
        person = self.mirror.person
        item = ITEMS[action.item]
        hotbar = [stack[0] for stack in self._slots[: items.HOTBAR]]
        before = int(person["held"])
        done = action.verb == keys.EQUIP and action.item in hotbar and action.item > 0
        if done:
            buttons |= keys.HOTBAR_1 << hotbar.index(action.item)
        chosen = [n for n in range(items.HOTBAR) if buttons & keys.HOTBAR_1 << n]
        person["held"] = held = chosen[-1] if chosen and not person["menu"] else before
        request: dict[str, Any] = {name: buttons >> bit & 1 for bit, name in enumerate(BUTTONS)}
        if self.flavour == "0.4":
            name = old_word(item)
            holding = ITEMS[hotbar[held]]
            if chosen:
                request["equip"] = holding if holding in _OLD_TOOLS else "air"
            if buttons & ~self._pressed & keys.USE and holding in _OLD_BLOCKS:
                request["place"] = holding
            if action.verb == keys.CRAFT and name in (*_BY_HAND, *_OLD_TOOLS, "furnace"):
                request["craft" if name in _BY_HAND else "nearbyCraft"] = name
                done = True
            elif action.verb == keys.SMELT and name in _OLD_SMELTS:
                request["nearbySmelt"] = _OLD_SMELTS[name]
                done = True
        self._pressed = buttons
        if action.verb and not done:
            self._ignored_commands += 1
        return request | {"camera": [min(max(turn, -180), 180) for turn in (action.pitch, action.yaw)]}

    def advance(self, action: Action) -> None:
        last_frame = self._frame
        report = self._ask({"action": self._minerl_action(action)}, self._step_timeout)
        self.mirror.record["tick"] += 1
        self.mirror.record["time"] += 1
        if report["done"] and report["vitals"][0] > 0:
            # Death is the one ending that the game is left with, and it has already respawned the player.
            self.mirror.body["health"] = 0
            self._frame = last_frame
        else:
            self._copy_report(report, False)

    def _copy_report(self, report: Mapping[str, Any], first: bool) -> None:
        mirror = self.mirror
        person = self.mirror.person
        body = self.mirror.body
        # No flavour says whether the player is on the ground.
        body["on_ground"] = first or report["pos"][1] == body["y"]
        mirror.move(report["pos"], *report["look"])
        health, food, air = report["vitals"]
        body["health"] = min(health, 300)
        person["food"] = min(food, 20)
        person["air"] = min(air, 300)
        body["wet"] = air < 300
        person["menu"] = report["menu"]
        if "slots" in report:
            self._slots = [game_names.stack_of(*slot or ()) for slot in report["slots"]]
        else:
            named = new_name if self.flavour == "0.4" else str
            totals = {game_names.stack_of(named(name), 1)[0]: n for name, n in report["counts"].items()}
            fill_slots(self._slots, totals | {0: 0})
        mirror.set_slots(self._slots)
        if "voxels" in report:
            self._copy_surroundings(report)
        self._copy_events(report)

    def _statistics_gained(self, report: Mapping[str, Any], tally: str) -> list[str]:
        """A name for each count that one of the game's statistics has gained, in the newer game's words."""
        gained = Counter(report[tally]) - Counter(self._last_report[tally])
        return [new_name(name) if self.flavour == "0.4" else name for name in gained.elements()]

    def _copy_events(self, report: Mapping[str, Any]) -> None:
        """The statistics give kinds alone, so a block is taken to be where the player is, and a mob has no id."""
        cell = [math.floor(axis) for axis in report["pos"]]
        for name in self._statistics_gained(report, "mine_block"):
            self.mirror.note_dig(cell, game_names.state_named(name) or blocks.BLOCK["grass"])
        for name in self._statistics_gained(report, "use_item"):
            item = game_names.stack_of(name, 1)[0]
            if items.PLACES[item] and not items.FOOD[item]:  # a carrot is used when it is eaten, too
                self.mirror.note_placing(cell, int(items.PLACES[item]))
        for name in self._statistics_gained(report, "kill_entity"):
            if kind := game_names.mob_kind(name):
                self.mirror.note_kill(kind, 0)
        self._last_report = report

    def _copy_surroundings(self, report: Mapping[str, Any]) -> None:
        """Voxels are offsets from the player's cell, and air is left out."""
        grid = np.zeros(GRID, np.uint8)
        pos = report["pos"]
        for name, x, y, z in report["voxels"]:
            if max(abs(x), abs(z)) <= SIDEWAYS and abs(y) <= VERTICAL:
                grid[y + VERTICAL, z + SIDEWAYS, x + SIDEWAYS] = game_names.state_named(name)
        changed = np.argwhere(grid != self._sensor.observe()["blocks"].reshape(GRID))
        cells = changed[:, [2, 0, 1]] + np.floor(pos).astype(int) - (SIDEWAYS, VERTICAL, SIDEWAYS)
        self.mirror.set_blocks(zip(map(tuple, cells.tolist()), grid[tuple(changed.T)].tolist(), strict=True))
        self.mirror.body["wet"] = blocks.BASE[grid[VERTICAL, SIDEWAYS, SIDEWAYS]] == blocks.WATER
        mobs = [(kind, at) for name, *at in report["mobs"] if (kind := game_names.mob_kind(name)) not in (None, "item")]
        self.mirror.set_others(
            [
                Other(kind, n, tuple(np.add(pos, at).tolist()))
                for n, (kind, at) in enumerate(mobs, 2)
                if kind and any(at)
            ]
        )

    def picture(self) -> np.ndarray | None:
        return self._frame

    def info(self) -> dict[str, Any]:
        return {"commands_ignored": self._ignored_commands}

    def close(self) -> None:
        if self.pipe:
            self.pipe.close()
        self.pipe = None
