"""What broken blocks and dead mobs leave behind."""

from typing import Any

import numpy as np

from hewer._jit.compiler import kernel
from hewer.core import blocks, items, rules
from hewer.core.blocks import AIR, BASE, DOOR, RIPE, SIDES, VARIANT
from hewer.core.rules import DATA, ENTITIES, ITEM
from hewer.world.chunks.grid import block, set_block, slot_of
from hewer.world.mechanics.containers import spill
from hewer.world.mechanics.entities import drop_item
from hewer.world.mechanics.events import note_block, note_dig
from hewer.world.mechanics.inventory import hand
from hewer.world.rng import chance, roll
from hewer.world.state import BROKE, BY_PLAYER, NOBODY, Body, World

_ROWS = 5
_SHEARS = ITEM["shears"]
_WOOL = ITEM["white_wool"]
_BED = blocks.BLOCK["white_bed"]
_ICE = blocks.BLOCK["ice"]


def _rows(drops: list[dict[str, Any]], exclusive: bool = False) -> list[tuple[float, ...]]:
    """Rows of (item, fewest, most, chance, binomial p, shares the roll before it, needs a player's kill)."""
    rows: list[tuple[float, ...]] = [
        (
            ITEM[drop["item"]],
            drop["min"],
            drop["max"],
            drop.get("chance", 1),
            drop.get("binomial", {}).get("p", 0),
            drop.get("shared", exclusive and index > 0),
            drop.get("player_kill", False),
        )
        for index, drop in enumerate(drops)
    ]
    return rows + [(0,) * 7] * (_ROWS - len(rows))


def _block_rows(name: str, variant: int, shears: bool) -> list[tuple[float, ...]]:
    rule = blocks.drop_rule(name)
    if "one_of" in rule:
        return _rows(rule["one_of"], exclusive=True)
    key = "with_shears" if shears else "drops"
    return _rows(rule["when_ripe"] if variant == RIPE and "when_ripe" in rule else rule.get(key, rule["drops"]))


def _mob_rows(name: str) -> list[tuple[float, ...]]:
    mob = DATA["mobs"].get(name, {})
    rare = mob.get("rare_drop", {"one_of": []})
    extra = [
        {"item": item, "min": 1, "max": 1, "chance": rare["chance"] / 3, "shared": n > 0, "player_kill": True}
        for n, item in enumerate(rare["one_of"])
    ]
    return _rows(mob.get("drops", []) + extra)


_LOOT = np.concatenate(
    [
        blocks.table(lambda name, variant: _block_rows(name, variant, False), np.float32),
        blocks.table(lambda name, variant: _block_rows(name, variant, True), np.float32),
        np.array([_mob_rows(name) for name in ENTITIES], np.float32),
    ]
)
_COOKED = items.table(lambda name: ITEM[rules.SMELTING.get(name, name) if name in rules.FOOD else name])


@kernel
def _scatter(w: World, table: int, x: float, y: float, z: float, by_player: bool, burnt: bool, skip: int) -> None:
    luck = 0.0
    for row in range(_ROWS):
        rule = _LOOT[table, row]
        item, low, high = int(rule[0]), int(rule[1]), int(rule[2])
        if item == 0:
            break
        if rule[5] == 0:
            luck = chance(w)
        won = 0 <= luck < rule[3]
        luck -= rule[3]
        if not won or item == skip or (rule[6] != 0 and not by_player):
            continue
        n = low if rule[4] > 0 else roll(w, low, high)
        for _ in range(high - low if rule[4] > 0 else 0):
            n += chance(w) < rule[4]
        if n > 0:
            drop_item(w, x, y, z, _COOKED[item] if burnt else item, n, 0, False)


@kernel
def other_half(w: World, x: int, y: int, z: int, state: int) -> tuple[int, int, int]:
    """Where the rest of a door or bed is; the cell itself for anything else."""
    if DOOR[state]:
        j = y - 1 if VARIANT[state] & blocks.DOOR_TOP else y + 1
        if BASE[block(w, x, j, z)] == BASE[state]:
            return x, j, z
    elif BASE[state] == _BED:
        for dx, dz in SIDES:
            other = block(w, x + dx, y, z + dz)
            if BASE[other] == _BED and other != state:
                return x + dx, y, z + dz
    return x, y, z


@kernel
def break_block(w: World, x: int, y: int, z: int, p: int, drops: bool) -> None:
    """`p` is the player who digs it, or NOBODY."""
    tool = 0 if p == NOBODY else hand(w.people[p]).item
    state = block(w, x, y, z)
    below = block(w, x, y - 1, z)
    i, j, k = other_half(w, x, y, z, state)
    melts = state == _ICE and (blocks.SOLID[below] or blocks.FLUID[below])
    if not set_block(w, x, y, z, blocks.WATER if melts else AIR):
        return
    if p != NOBODY:
        note_dig(w, p, (x, y, z), (i, j, k), state, tool)
    elif state != AIR:  # a blast may reach a door's second half after the first has taken it away
        note_block(w, BROKE, NOBODY, (x, y, z), (i, j, k), state)
    if (i, j, k) != (x, y, z):
        set_block(w, i, j, k, AIR)
    elif BASE[state] == _BED and state != _BED:
        return  # Beds end to end can be paired wrongly; a head on its own must not count as one more bed.
    spill(w, x, y, z)
    if drops:
        at_x, at_y, at_z = x + 0.25 + chance(w) / 2, y + 0.125 + chance(w) / 2, z + 0.25 + chance(w) / 2
        if w.drops[state]:
            drop_item(w, at_x, at_y, at_z, w.drops[state], 1, 0, False)
        else:
            _scatter(w, state + 256 * (tool == _SHEARS), at_x, at_y, at_z, False, False, 0)


@kernel
def kill(w: World, mob: Body) -> None:
    kind, mob.kind = mob.kind, 0
    home = slot_of(w, mob.home_x, mob.home_z)
    if mob.herd and home >= 0:
        w.chunks[home].culled |= mob.herd
    missing = _WOOL if mob.shorn > 0 else 0
    _scatter(w, 512 + kind, mob.x, mob.y + 0.2, mob.z, mob.cause == BY_PLAYER, mob.burning > 0, missing)
