import math

import cv2
import numpy as np
import pytest

from hewer.core import blocks
from hewer.core.blocks import AIR, BLOCK, LAVA, LEAVES, LOG, SIDES, SOLID, WATER
from hewer.core.rules import BIOMES
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds
from tests.world.playing import Play


def joined(chunk_at, xs, zs):
    """Chunks side by side, as one array of (y, z, x)."""
    return np.block([[chunk_at((x, z)).reshape(128, 16, 16) for x in xs] for z in zs])


@pytest.fixture(scope="module")
def regions():
    """Far-apart squares of 7 by 7 chunks from several seeds, and how often each biome is in them."""
    worlds, found, biomes = Worlds(), [], np.zeros(len(BIOMES))
    for n in range(80):
        worlds.reset(0, n % 8, Setup(pos=(1600 * n - 64_000, 120, 0)))
        found.append(joined(worlds.lands[0].chunk, range(100 * n - 4003, 100 * n - 3996), range(-3, 4)))
        biomes += np.bincount(worlds.data[0]["chunks"]["biomes"][:49].ravel(), minlength=len(BIOMES))
    return np.stack(found), biomes


def test_has_every_biome_and_its_landmarks(regions):
    cells, biomes = regions
    assert biomes.all()
    present = {blocks.NAMES[state] for state in np.flatnonzero(np.bincount(cells[:, 55:100].ravel()))}
    assert present >= {"oak_log", "birch_log", "spruce_log", "ice", "snow", "cactus", "sugar_cane", "clay"}
    assert present >= {"oak_planks", "glass", "oak_fence"}
    assert (cells[:, 90] == blocks.STONE).any()


@pytest.mark.parametrize(
    ("ore", "low", "high", "top"),
    [
        ("coal", 140, 185, 127),
        ("iron", 70, 84, 63),
        ("gold", 7, 9.5, 31),
        ("redstone", 23, 28, 15),
        ("lapis", 3, 4, 30),
        ("diamond", 3.1, 3.7, 15),
    ],
)
def test_ores_come_at_the_games_rates_and_depths(regions, ore, low, high, top):
    by_layer = (regions[0] == BLOCK[f"{ore}_ore"]).sum(axis=(0, 2, 3)) / (80 * 49)
    assert low <= by_layer.sum() <= high
    assert by_layer[top + 1 :].sum() == 0
    assert by_layer[min(top, 60) - 3] > 0


def test_caves_hold_lava_at_the_bottom_over_unbroken_bedrock(regions):
    cells = regions[0]
    assert 0.005 < (cells[:, 11:40] == AIR).mean() < 0.08
    assert (cells[:, :11] == LAVA).any()
    assert not (cells[:, 11:] == LAVA).any()
    assert (cells[:, 0] == BLOCK["bedrock"]).all()


def test_no_fluid_hangs_in_the_air(regions):
    fluid, empty = (regions[0][:, :64] == WATER) | (regions[0][:, :64] == LAVA), regions[0][:, :64] == AIR
    assert not (fluid[:, 1:] & empty[:, :-1]).any()
    for a, b in ((fluid, empty), (empty, fluid)):
        assert not (a[:, :, 1:] & b[:, :, :-1]).any()
        assert not (a[..., 1:] & b[..., :-1]).any()


@pytest.mark.slow
def test_trees_stand_on_the_ground_hold_their_leaves_and_vary(regions):
    cells = regions[0][:, 60:]
    logs, leaves = LOG[cells], LEAVES[cells]
    under = cells[:, :-1][logs[:, 1:]]
    # The log over a cabin's doorway is the only kind with nothing under it.
    assert (~SOLID[under]).sum() <= (cells == BLOCK["torch"]).sum()
    assert not LEAVES[under].any()
    assert set(logs.sum(axis=1).ravel().tolist()) >= {4, 5, 6, 7, 8}
    held = logs | (cells == BLOCK["oak_planks"])
    for _ in range(6):
        held |= leaves & np.any([np.roll(held, step, axis) for axis in (1, 2, 3) for step in (1, -1)], axis=0)
    assert (leaves & ~held)[..., 6:-6, 6:-6].sum() < leaves.sum() / 2000


def test_the_truth_tells_built_logs_from_trees():
    worlds = Worlds()
    worlds.reset(0, 0)
    cells, truth = joined(worlds.lands[0].chunk, range(16), range(16)), worlds.truth()
    y, z, x = np.argwhere(cells == BLOCK["glass"])[0].tolist()
    assert truth.built_at(x, y - 1, z).endswith("_log")
    y, z, x = np.argwhere(LOG[cells[:-2]] & LEAVES[cells[1:-1]] & (cells[2:] == AIR))[0].tolist()
    assert truth.built_at(x, y, z) is None


def walks_away(truth):
    """Whether steps of one block up or three down, or swimming, lead 12 blocks from the start."""
    start = tuple(map(math.floor, truth.pos))
    seen, todo = {start}, [start]

    def free(x, y, z):
        return not SOLID[truth.state_at(x, y, z)]

    while todo:
        x, y, z = todo.pop()
        if math.hypot(x - start[0], z - start[2]) >= 12:
            return True
        for dx, dz in SIDES:
            for j in range(y - 3, y + 2):
                cell, below = (x + dx, j, z + dz), truth.state_at(x + dx, j - 1, z + dz)
                clear = all(free(x + dx, k, z + dz) for k in range(j, max(j, y) + 2)) and (j <= y or free(x, y + 2, z))
                if clear and (SOLID[below] or below == WATER) and cell not in seen:
                    seen.add(cell)
                    todo.append(cell)
    return False


@pytest.mark.parametrize("wooded", [False, True])
def test_every_spawn_is_safe_and_open(wooded):
    worlds = Worlds(1, 2)
    for seed in range(100):
        worlds.reset(0, seed, wooded=wooded)
        starts = [worlds.truth(0, p).pos for p in range(2)]
        for _ in range(30):
            worlds.step()
        assert starts[0] != starts[1]
        for p, start in enumerate(starts):
            truth = worlds.truth(0, p)
            assert (truth.pos, truth.on_ground, truth.health, truth.air) == (start, True, 20, 300), seed
            assert walks_away(truth), seed
        assert not wooded or LOG[worlds.lands[0].pool[0, :49]].sum() > 300, seed


def test_some_starts_are_on_islands():
    worlds, islands = Worlds(), 0
    for seed in range(100):
        worlds.reset(0, seed)
        x, _, z = map(math.floor, worlds.truth().pos)
        cells = joined(worlds.lands[0].chunk, range((x >> 4) - 3, (x >> 4) + 4), range((z >> 4) - 3, (z >> 4) + 4))
        labels = cv2.connectedComponents((cells[62] != WATER).astype(np.uint8))[1]
        home = labels == labels[48 + (z & 15), 48 + (x & 15)]
        islands += home.sum() == home[1:-1, 1:-1].sum()
    assert 3 <= islands <= 15


def test_neighbouring_seeds_share_nothing():
    worlds, floors = Worlds(), []
    for seed in range(4):
        worlds.reset(0, seed, Setup(pos=(0, 120, 0)))
        floors.append(np.sort(worlds.lands[0].chunk((0, 0))[: 5 * 256].reshape(5, 256) == BLOCK["bedrock"]).tobytes())
    assert len(set(floors)) == 4


def test_the_order_of_visits_does_not_matter():
    seen = []
    for path in ((0,), (200, 100, 50, 0), (-3000, -64, -30, 0)):
        play = Play(scene=None, pos=[path[0], 120, 0], seed=5, settle=0)
        for x in path:
            play.teleport(x + 8, 120, 8)
        seen.append(joined(play.worlds.lands[0].chunk, range(-3, 4), range(-3, 4)))
    assert np.array_equal(seen[0], seen[1])
    assert np.array_equal(seen[0], seen[2])
