"""The player's present state in a few lines: itself, what it has, and what is around it."""

import math
from collections.abc import Iterator

import numpy as np

from hewer.core.blocks import UNKNOWN
from hewer.core.items import ARMOUR, DURABILITY
from hewer.core.mission import Mission
from hewer.core.observation import GRID
from hewer.core.percept import Percept
from hewer.core.rules import ITEMS, is_night
from hewer.text import words
from hewer.text.block_memory import nearest_in, view_of
from hewer.text.memory import Contents, Memory

_ENTITIES_LISTED = 8
_KINDS_LISTED = 14
_FEW = 8
"""Of a kind with no more blocks than this, every one is listed."""
_FULL_AIR = 300
_REMEMBERED = "*"
_BACKGROUND = frozenset(
    ("bedrock", "stone", "dirt", "grass_block", "granite", "diorite", "andesite", "grass", "fern", "snow")
) | {label for label in words.LABELS if label.endswith("_leaves")}
_MANY = 40
"""A block of the background gets no place if there are more of it than this."""
_LABEL_IDS = np.array([words.LABELS.index(label) for label in words.LABELS])


def _time(now: Percept, mission: Mission) -> str:
    left = f", {max(mission.max_ticks - now.tick, 0)} left" if mission.max_ticks else ""
    return f"Time: tick {now.tick}{left}. It is {'night' if is_night(now.time) else 'day'} ({now.time} of 24000)."


def _player(now: Percept, mission: Mission) -> Iterator[str]:
    facing = f"facing {words.facing(now.yaw)} (yaw {round(now.yaw)}, pitch {round(now.pitch)})"
    marks = [("Home", mission.home)]
    if mission.target and mission.target != mission.home:
        marks.append(("The target", mission.target))
    places = " ".join(f"{name} is {words.place(at)}, {math.dist(at, now.pos):.0f} away." for name, at in marks)
    yield f"You: at {words.feet(now)}, {facing}, in {now.biome}. {places}"
    vitals = [f"health {math.ceil(now.health)}/20", f"food {now.food:.0f}/20"]
    flags = [
        (now.air < _FULL_AIR, f"air for {now.air:.0f} ticks"),
        (now.in_water, "in water"),
        (now.burning, "on fire"),
        (now.asleep, "asleep"),
    ]
    yield f"Vitals: {', '.join([*vitals, *(word for holds, word in flags if holds)])}."


def _inventory(now: Percept) -> str:
    slots = zip(now.obs["item_ids"].tolist(), now.obs["counts"].tolist(), now.obs["wear"].tolist(), strict=True)
    carried: dict[str, int] = {}
    tools = []
    worn = []
    for slot, (item, n, wear) in enumerate(slots):
        if not n:
            continue
        if slot >= ARMOUR:
            worn.append(ITEMS[item])
        elif DURABILITY[item]:
            tools.append(f"{ITEMS[item]} ({DURABILITY[item] - wear} uses left)")
        else:
            carried[ITEMS[item]] = carried.get(ITEMS[item], 0) + n
    listed = ", ".join([*(f"{n} {item}" for item, n in carried.items()), *tools]) or "empty"
    full = " Every slot is taken." if now.obs["counts"][:ARMOUR].all() else ""
    hand = "nothing" if now.held == "air" else now.held
    return f"Inventory: {listed}.{full} In hand: {hand}." + (f" Worn: {', '.join(worn)}." if worn else "")


def _entities(memory: Memory) -> Iterator[str]:
    lines = [words.sighting(seen, memory.now) for seen in memory.entities()]
    if lines:
        yield "Entities:\n- " + words.some(lines, _ENTITIES_LISTED, "\n- ")
    else:
        yield "Entities: none seen."


def _blocks(memory: Memory) -> Iterator[str]:
    now = memory.now
    corner, _ = view_of(now)
    labels = _LABEL_IDS[memory.blocks.read(corner, GRID)]
    notable = []
    others = []
    for index, count in enumerate(np.bincount(labels.ravel()).tolist()):
        label = words.LABELS[index]
        if not count or label in ("air", "unknown"):
            continue
        if label in _BACKGROUND and count > _MANY:
            others.append(label)
            continue
        cells = nearest_in(corner, labels == index, now.cell, 1 if count > _FEW else _FEW)
        first, *further = (f"{cell}{_REMEMBERED}" if now.block(*cell) == UNKNOWN else str(cell) for cell in cells)
        places = "; ".join([f"{first} {math.dist(cells[0], now.cell):.0f} away", *further])
        line = f"{count} {label}, the nearest at {places}" if count > _FEW else f"{label} at {places}"
        notable.append((math.dist(cells[0], now.cell), label, line))
    notable.sort()
    others = [label for _, label, _ in notable[_KINDS_LISTED:]] + others
    lines = [line for _, _, line in notable[:_KINDS_LISTED]]
    if others:
        lines.append(f"{'also ' if lines else ''}{', '.join(others)}")
    x, y, z = words.feet(now)
    floor = memory.blocks.at(x, y - 1, z)
    under = "" if floor == UNKNOWN else f" (under you is {words.LABELS[floor]})"
    key = f", with {_REMEMBERED} on those now out of view" if any(_REMEMBERED in line for line in lines) else ""
    yield "\n- ".join([f"Blocks seen within 16{under}{key}:", *lines])


def open_container(memory: Memory) -> Iterator[str]:
    """A line for the chest or furnace in use, if there is one."""
    kind, slots = memory.now.container
    if kind != "none":
        where = f" at {memory.open_at}" if memory.open_at else ""
        yield f"Open {kind}{where}: {words.contents(Contents(kind, slots, memory.now.tick))}."


def state_text(memory: Memory, mission: Mission) -> str:
    """All of the state but the goal."""
    now = memory.now
    lines = [_time(now, mission), *_player(now, mission), _inventory(now)]
    if "blocks" in now.obs:
        lines += [*_entities(memory), *_blocks(memory)]
    return "\n".join([*lines, *open_container(memory)])
