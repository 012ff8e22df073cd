"""Seeded random play, in worlds stocked so that it stumbles on every rule."""

import hashlib

import numpy as np

from hewer.core import action
from hewer.core.rules import ANIMALS, HOSTILES, ITEM, RECIPES
from hewer.storage import files
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds
from tests.world.playing import box, mob

KIT = {
    **{"diamond_pickaxe": 1, "sand": 64, "water_bucket": 1, "oak_door": 8, "torch": 64, "oak_log": 64, "bow": 1},
    **{"lava_bucket": 1, "oak_fence": 16, "ladder": 16, "white_bed": 1, "chest": 4, "furnace": 4, "arrow": 64},
    **{"crafting_table": 4, "oak_slab": 16, "oak_trapdoor": 8, "oak_fence_gate": 8, "bread": 32, "coal": 32},
    **{"iron_ingot": 32, "iron_ore": 32, "oak_sapling": 8, "bone_meal": 64, "shield": 1, "flint_and_steel": 1},
    **{"cactus": 8, "glass": 16, "brown_mushroom": 8, "cobweb": 4, "iron_hoe": 1, "wheat_seeds": 16},
}
_PRESSES = np.array([0.4, 0.15, 0.5, 0.3, 0.2, 0.2, 0.15, 0.3, 0.35, 0.02, 0.0, *[0.03] * 9])


def random_actions(seed, ticks, players=1, names=tuple(KIT), buttons=-1, spell=8):
    """Rows for `Worlds.actions`, a tick each. Keys are held for several ticks, or nothing would ever be dug."""
    rng, spells = np.random.default_rng(seed), (ticks // spell + 1, players)
    rows = np.zeros((ticks, players, 6))
    held = (rng.random((*spells, 20)) < _PRESSES) @ (1 << np.arange(20)) & buttons
    rows[..., 0] = held.repeat(spell, axis=0)[:ticks]
    pitch = rng.uniform(-60, 89, spells).repeat(spell, axis=0)[:ticks]
    rows[..., 1] = np.diff(pitch, axis=0, prepend=0)
    rows[::spell, :, 2] = rng.uniform(-60, 60, rows[::spell, :, 2].shape)
    rows[..., 3] = rng.integers(1, action.DECLARE, (ticks, players)) * (rng.random((ticks, players)) < 0.1)
    rows[..., 4] = rng.choice([ITEM[name] for name in names], (ticks, players))
    made = rng.choice([ITEM[recipe.result] for recipe in RECIPES], (ticks, players))
    rows[..., 4] = np.where(rows[..., 3] == action.CRAFT, made, rows[..., 4])
    rows[..., 5] = rng.integers(0, 4, (ticks, players))
    return rows


def stock(worlds, i, seed):
    """By turns: natural land at night, and a crowded yard on the world's floor or under its ceiling."""
    options = {"inventory": KIT, "time": 13_000}
    if seed % 3:
        y = (1, 124)[seed % 3 - 1]
        options["scene"] = [box("dirt", (-30, max(y - 9, 0), -30), (30, y - 1, 30)), box("water", (3, y - 1, 3))]
        options["pos"] = [0.5, y, 0.5]
        options["entities"] = [mob(kind, 2 * n - 7, 6, y) for n, kind in enumerate((*HOSTILES, *ANIMALS))]
    worlds.reset(i, seed, Setup.parse(options), mobs=True)


def play(worlds, rows, each=lambda: None):
    """Players are kept alive, since the dead press no keys."""
    health = worlds.data["bodies"]["health"][:, : worlds.players]
    for row in rows:
        worlds.actions[:], health[:] = row, 20
        worlds.step()
        each()


def saved(worlds, i=0):
    return files.pack("snapshot", 1, {}, worlds.save(i))


def digest(seed, ticks):
    worlds = Worlds(1, 2)
    stock(worlds, 0, seed)
    play(worlds, random_actions(seed, ticks, 2))
    return hashlib.sha256(saved(worlds)).hexdigest()
