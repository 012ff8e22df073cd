"""What must hold whatever keys are pressed."""

import gc
import math
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from hewer.core import action, blocks
from hewer.core.rules import FUEL, ITEMS, RECIPES, SMELTING, members
from hewer.world.state import FALLING_BLOCK, MAX_ENTITIES
from hewer.world.worlds import Worlds
from tests.world import monkey
from tests.world.monkey import play, random_actions, stock
from tests.world.playing import Play, box


def census(worlds):
    """Every item in a slot, in a container or on the ground."""
    world = worlds.data[0]
    stacks = (
        world["people"]["slots"][: worlds.players],
        world["containers"]["slots"][: world["containers_used"]],
        world["bodies"]["stack"][: world["bodies_used"]],
    )
    return sum(np.bincount(part["item"].ravel(), part["n"].ravel(), len(ITEMS)) for part in stacks)


def audit(seed):
    """Play in a closed room, counting blocks as items, and return how often each kind of event was seen."""
    goods = {"oak_log": 40, "dirt": 100, "sand": 30, "chest": 6, "crafting_table": 6, "iron_ingot": 40}
    room = box("bedrock", (-5, 63, -5), (5, 72, 5)), box("air", (-4, 64, -4), (4, 71, 4))
    scene = Play(*room, floor=None, players=2, seed=seed, inventory=goods)
    worlds, ledger, seen = scene.worlds, [census(scene.worlds)], Counter()
    rows = random_actions(seed, 5000, 2, [*goods, "oak_planks", "stick"], spell=24)
    # Only one player crafts, and only what stays the same item when it is placed and dug.
    crafts = [r for r in RECIPES if r.result in ("oak_planks", "stick", "chest", "crafting_table", "iron_nugget")]
    crafting = rows[..., 3] == action.CRAFT
    rows[crafting, 4] = np.resize([ITEMS.index(recipe.result) for recipe in crafts], crafting.sum())
    rows[:, 1, 3] *= ~crafting[:, 1]
    allowed = [{}] + [
        {recipe.result: recipe.count} | {members(name)[0]: -count for name, count in recipe.needs.items()}
        for recipe in crafts
    ]
    slots = [worlds.lands[0].slots[x, z] for x in (-1, 0) for z in (-1, 0)]
    as_item = np.array([ITEMS.index(name) if name in ITEMS and name != "bedrock" else 0 for name in blocks.NAMES])

    def check():
        bodies = scene.record["bodies"][: scene.record["bodies_used"]]
        falling = bodies["stack"]["item"][bodies["kind"] == FALLING_BLOCK]
        standing = np.append(worlds.lands[0].pool[0, slots, 64 << 8 : 72 << 8], falling)
        total = census(worlds) + np.bincount(as_item[standing], minlength=len(ITEMS))
        total[0] = 0
        change = {ITEMS[item]: (total - ledger[0])[item] for item in np.flatnonzero(total - ledger[0])}
        assert change in allowed
        ledger[0] = total
        seen.update(crafted=bool(change), dug=bool(scene.truth.removed), placed=bool(scene.truth.placed))

    play(worlds, rows, check)
    return seen


@pytest.mark.slow
def test_items_come_and_go_only_by_the_rules():
    seen = sum(map(audit, range(5)), Counter())
    assert min(seen[what] for what in ("crafted", "dug", "placed")) >= 5


@pytest.mark.slow
def test_commands_change_the_stock_only_by_a_recipe_or_a_furnace():
    goods = {"oak_log": 200, "cobblestone": 200, "iron_ingot": 200, "coal": 64, "sand": 64, "beef": 64, "stick": 99}
    benches = box("crafting_table", (2, 64, 0)), box("furnace", (0, 64, 2)), box("chest", (-2, 64, 0))
    scene = Play(*benches, players=2, inventory=goods)
    rows = random_actions(0, 5900, 2, [*goods, "oak_planks", "glass", "charcoal"], buttons=action.DROP)
    rows[:, 1, 3] *= rows[:, 1, 3] != action.CRAFT

    def vector(*pairs):
        return np.bincount([ITEMS.index(members(name)[0]) for name, _ in pairs], [n for _, n in pairs], len(ITEMS))

    crafts = [vector((r.result, r.count), *((name, -n) for name, n in r.needs.items())) for r in RECIPES]
    smelts = [vector((source, -1), (result, 1)) for source, result in SMELTING.items()]
    burns, nothing = [vector((fuel, -1)) for fuel in FUEL], np.zeros(len(ITEMS))
    furnace = {(smelt + burn).tobytes() for smelt in (nothing, *smelts) for burn in (nothing, *burns)}
    stocks = [census(scene.worlds)]
    play(scene.worlds, rows, lambda: stocks.append(census(scene.worlds)))
    changes = np.unique(np.diff(stocks, axis=0), axis=0)
    assert len(changes) > 10
    for change in changes:
        assert any((change - craft).tobytes() in furnace for craft in (nothing, *crafts))


def inside_a_block(worlds, player):
    truth, body = worlds.truth(0, player), worlds.data[0]["bodies"][player]
    low = np.array(truth.pos) - (0.3, 0, 0.3) + 1e-6
    high = np.array(truth.pos) + (0.3, body["height"], 0.3) - 1e-6  # noqa: RUF005
    for x in {math.floor(low[0]), math.floor(high[0])}:
        for z in {math.floor(low[2]), math.floor(high[2])}:
            for y in range(math.floor(low[1]) - 1, math.floor(high[1]) + 1):
                state = truth.state_at(x, y, z)
                if blocks.SOLID[state]:
                    shape = blocks.COLLISION[state] + (x, y, z, x, y, z)
                    if (low < shape[3:]).all() and (high > shape[:3]).all():
                        return truth.pos, blocks.STATES[state]
    return None


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_no_player_ends_up_inside_a_block(seed):
    worlds = Worlds(1, 2)
    stock(worlds, 0, seed)

    def check():
        assert (inside_a_block(worlds, 0), inside_a_block(worlds, 1)) == (None, None)

    play(worlds, random_actions(seed, 4000, 2), check)


@pytest.mark.parametrize("seed", range(9))
def test_light_kept_up_block_by_block_equals_light_made_afresh(seed):
    worlds = Worlds(1, 1)
    stock(worlds, 0, seed)
    land, home = worlds.lands[0], worlds.truth().pos
    body = worlds.data[0]["bodies"][0]

    def stay_near_home():
        if math.dist(worlds.truth().pos, home) > 8:
            body["x"], body["y"], body["z"] = home

    play(worlds, random_actions(seed, 6000), stay_near_home)
    cx, cz = (int(worlds.data[0]["people"][0][f"centre_{axis}"]) for axis in "xz")
    near = [(cx + dx, cz + dz) for dx in (-1, 0, 1) for dz in (-1, 0, 1)]
    before = np.stack([land.pool[:, land.slots[key]] for key in near])
    for x in (cx + 100, cx):
        body["x"], body["z"] = 16 * x + 8, 16 * cz + 8
        land.follow_players()
    assert not np.array_equal(before[:, 0], [land.pristine(key) for key in near])
    assert np.array_equal(before, [land.pool[:, land.slots[key]] for key in near])


@pytest.mark.parametrize("seed", range(4))
def test_each_cell_of_new_land_is_as_bright_as_its_neighbours_make_it(seed):
    worlds = Worlds()
    worlds.reset(0, seed)
    worlds.data[0]["bodies"][0]["x"] += 16
    (land := worlds.lands[0]).follow_players()
    xs, zs = (sorted({key[axis] for key in land.slots}) for axis in (0, 1))
    cells, lit = np.block([[land.pool[:, land.slots[x, z]].reshape(2, -1, 16, 16) for x in xs] for z in zs])
    loss, inner = np.maximum(blocks.DIMS[cells], 1).astype(np.int8), np.s_[1:-1, 1:-1, 1:-1]
    for level, own in ((lit >> 4, 0), (lit & 15, blocks.EMITS[cells])):
        beside = np.max([np.roll(level, step, axis) for step in (1, -1) for axis in range(3)], 0).astype(np.int8)
        straight_down = np.isscalar(own) & (np.roll(level, -1, 0) == 15) & (blocks.DIMS[cells] == 0)
        expected = np.maximum(np.where(straight_down, 15, beside - loss) * ~blocks.OPAQUE[cells], own)
        assert np.array_equal(level[inner], expected[inner])


def test_a_full_entity_list_makes_room_by_losing_the_oldest_drop():
    scene = Play(inventory={"stick": 500})
    for n in range(500):
        scene.teleport(n % 25 * 2 - 25, 100, n // 25 * 2 - 20)
        scene.do("discard stick 1")
    ids = sorted(drop.id for drop in scene.all("item"))
    assert ids == list(range(502 - len(ids), 502))
    assert len(ids) == MAX_ENTITIES - 1


CHECKED = """
import numpy as np
from tests.world import monkey
from hewer.core.discrete import NAMES, discrete_action
from hewer.world.sensors.sensor import Sensor
from hewer.world.terrain.generate import generate
from hewer.world.worlds import Worlds
worlds = Worlds()
try:
    generate(worlds.data, 0, np.zeros(9, np.uint8), np.zeros(256, np.uint8), 0, 0, worlds.lands[0].boxes, True)
except IndexError:
    print(*(monkey.digest(seed, 10_000) for seed in range(9)))
sensors = [Sensor(worlds, mode, (20, 28)) for mode in ("both", "visible")]
for seed in range(6):
    monkey.stock(worlds, 0, seed)
    rows = monkey.random_actions(seed, 600)
    rows[300:] = np.array([discrete_action(n % len(NAMES)) for n in range(300)])[:, None]
    monkey.play(worlds, rows, lambda: [sensor.observe() for sensor in sensors])
"""


@pytest.mark.slow
def test_no_index_leaves_its_array_and_another_process_agrees():
    """The script prints nothing unless a chunk that is too short proves that the checks are on."""
    env = {
        **os.environ,
        "NUMBA_BOUNDSCHECK": "1",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    run = subprocess.run([sys.executable, "-c", CHECKED], env=env, capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stderr
    assert run.stdout.split() == [monkey.digest(seed, 10_000) for seed in range(9)]


def megabytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@linux_only
@pytest.mark.slow
def test_a_million_random_steps_end_with_flat_memory():
    worlds, rows, sizes = Worlds(), random_actions(0, 50_000), []
    stock(worlds, 0, 0)
    for _ in range(20):
        play(worlds, rows)
        sizes.append(megabytes())
    assert worlds.truth().tick == 1_000_000
    assert sizes[-1] - sizes[1] < 2


@linux_only
def test_hundreds_of_resets_end_with_flat_memory():
    worlds, rows, sizes = Worlds(), random_actions(0, 50), []
    for seed in range(300):
        stock(worlds, 0, seed)
        play(worlds, rows)
        if seed in (20, 299):
            sizes.append(megabytes())
    assert sizes[1] - sizes[0] < 1


def test_a_world_is_under_four_megabytes():
    worlds = Worlds()
    assert worlds.data.nbytes + worlds.lands[0].pool.nbytes < 4_000_000
