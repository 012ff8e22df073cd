import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hewer.core import action, observation
from hewer.core.blocks import AIR, BLOCK, FIRST_ENTITY, NAMES, OPAQUE, UNKNOWN
from hewer.core.observation import DEPTH_STEPS, IN_SIGHT, MODES, block_grid
from hewer.core.rules import ENTITY, EYE, ITEM
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds


def box(block, low, high=None):
    return {"from": low, "to": high or low, "block": block}


def mob(kind, x, z):
    return {"type": kind, "pos": [x, 64, z]}


def stage(*boxes, ticks=2, **options):
    """A player on a wide floor at (0.5, 64, 0.5), facing +z."""
    worlds = Worlds()
    scene = [box("stone", [-60, 60, -60], [60, 63, 60]), *boxes]
    worlds.reset(0, 0, Setup.parse({"scene": scene, "pos": [0.5, 64, 0.5], **options}))
    for _ in range(ticks):
        worlds.step()
    return worlds


def look(worlds, mode="visible", size=(64, 64)):
    return Sensor(worlds, mode, size).observe()


def cell(obs, x, y, z):
    i, j, k = np.floor(obs["pos"]).astype(int)
    return block_grid(obs)[x - i + 16, y - j + 8, z - k + 16]


def listed(obs):
    rows = obs["entities"].reshape(-1, len(observation.ENTITY_FIELDS))
    return [dict(zip(observation.ENTITY_FIELDS, row.tolist(), strict=True)) for row in rows if row[0]]


def roam(worlds, ticks, seed=0):
    random = np.random.default_rng(seed)
    for _ in range(ticks):
        worlds.actions[:, 0] = action.FORWARD | action.SPRINT | action.JUMP | action.ATTACK * random.integers(2)
        worlds.actions[:, 1:3] = random.uniform(-10, 10, (len(worlds.actions), 2))
        worlds.step()


@pytest.mark.parametrize("mode", MODES)
def test_observations_lie_in_their_space_and_stay_as_returned(mode):
    worlds = Worlds()
    worlds.reset(0, 3, Setup(time=14_000), mobs=True)
    sensor, kept = Sensor(worlds, mode, (24, 40)), []
    for seed in range(20):
        roam(worlds, 15, seed)
        obs = sensor.observe()
        assert sensor.space.contains(obs)
        kept.append((obs, {key: value.copy() for key, value in obs.items()}))
    assert all(np.array_equal(obs[key], copy[key]) for obs, copy in kept for key in obs)


@pytest.mark.parametrize("mode", MODES)
def test_a_batch_filled_by_threads_equals_single_observations(mode):
    worlds = Worlds(3, players=2)
    for i in range(3):
        worlds.reset(i, i)
    roam(worlds, 30)
    sensor = Sensor(worlds, mode, (30, 70))
    batch = sensor.allocate()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda span: sensor.fill(batch, *span), [(0, 1), (1, 3)]))
    for row in range(6):
        single = sensor.observe(*divmod(row, 2))
        assert single.keys() == batch.keys()
        assert all(np.array_equal(single[key], batch[key][row]) for key in single)


def test_sensing_changes_no_byte_of_a_world():
    worlds = Worlds()
    worlds.reset(0, 1, Setup(time=14_000), mobs=True)
    roam(worlds, 100)
    record, pool = worlds.data.view(np.uint8).copy(), worlds.lands[0].pool.copy()
    for mode in MODES:
        look(worlds, mode)
    assert np.array_equal(worlds.data.view(np.uint8), record) and np.array_equal(worlds.lands[0].pool, pool)


def test_a_world_that_is_missing_or_not_reset_is_refused():
    sensor = Sensor(Worlds(), "state", (8, 8))
    with pytest.raises(ValueError, match="reset"):
        sensor.observe()
    with pytest.raises(IndexError):
        sensor.observe(1)
    with pytest.raises(IndexError):
        sensor.fill(sensor.allocate(), 0, 2)


@pytest.mark.parametrize("pos", [(0.5, 66, 15.5), (-17.2, 3, -0.1), (31.9, 125, 7), (1e6 + 0.3, 60, -5), (3, 300, 3)])
def test_blocks_are_the_worlds_own(pos):
    worlds = Worlds()
    worlds.reset(0, 5, Setup(pos=pos))
    grid, truth, (x, y, z) = block_grid(look(worlds, "state")), worlds.truth(), map(math.floor, pos)
    for i, j, k in np.ndindex(grid.shape):
        assert NAMES[grid[i, j, k]] == truth.block_at(x + i - 16, y + j - 8, z + k - 16)


def test_the_hud():
    obs = look(stage(inventory={"stone_axe": 1, "oak_log": 70}, yaw=30, pitch=-10, time=24_100, health=7, food=9))
    assert obs["item_ids"][:3].tolist() == [ITEM["stone_axe"], ITEM["oak_log"], ITEM["oak_log"]]
    assert obs["counts"][:4].tolist() == [1, 64, 6, 0]
    assert obs["look"].tolist() == [30, -10] and obs["time"] == 102
    assert obs["vitals"].tolist() == [7, 9, 300, 0, 1] and obs["flags"].tolist() == [1, 0, 0, 0, 0]


def test_the_container_in_use():
    worlds = stage(box("chest", [0, 64, 2]), inventory={"dirt": 9})
    worlds.actions[0, 3:] = action.DEPOSIT, ITEM["dirt"], 4
    worlds.step()
    container = look(worlds, "state")["container"]
    assert (container[0], container[3], container[30]) == (1, ITEM["dirt"], 4)


def test_the_crosshair():
    assert not look(stage(), "state")["crosshair"].any()
    worlds = stage(box("oak_log", [0, 65, 3]))
    worlds.actions[0, 0] = action.ATTACK
    for _ in range(30):
        worlds.step()
    assert look(worlds, "state")["crosshair"] == pytest.approx([1, BLOCK["oak_log"], 0, 1, 3, 0, 0, -1, 2.5, 0.5])
    obs = look(stage(entities=[mob("zombie", 0.5, 2.5)], ticks=0), "state")
    assert obs["crosshair"][:2].tolist() == [2, listed(obs)[0]["id"]]


def test_entities_come_nearest_first_and_mobs_outrank_drops():
    drops = [{**mob("item", 3 + 0.1 * n, 0.5), "item": "stick"} for n in range(60)]
    rows = listed(look(stage(entities=[mob("cow", 0.5, 30), *drops[::-1], mob("pig", 0.5, 40)], ticks=0), "state"))
    assert [row["kind"] for row in rows] == [ENTITY["item"]] * 47 + [ENTITY["cow"]]
    assert [row["dx"] for row in rows[:47]] == pytest.approx([2.5 + 0.1 * n for n in range(47)])
    assert (rows[0]["item"], rows[0]["count"], rows[-1]["dz"]) == (ITEM["stick"], 1, 29.5)


def test_a_wall_and_the_back_of_the_head_hide_blocks_and_mobs():
    wall, ores = box("dirt", [-9, 64, 5], [9, 70, 5]), [box("gold_ore", [0, 64, z]) for z in (-3, 3, 7)]
    worlds = stage(wall, *ores, entities=[mob("zombie", 0.5, 9), mob("creeper", 0.5, -5), mob("pig", 2, 4)], ticks=0)
    seen, known = look(worlds), look(worlds, "state")
    assert [cell(seen, 0, 64, z) for z in (-3, 3, 7)] == [UNKNOWN, BLOCK["gold_ore"], UNKNOWN]
    assert cell(seen, 0, 65, 4) == AIR and cell(seen, 0, 62, 2) == UNKNOWN
    assert [(row["kind"], row["flags"]) for row in listed(seen)] == [(ENTITY["pig"], IN_SIGHT)]
    assert set(seen["ids"][seen["ids"] >= FIRST_ENTITY]) == {FIRST_ENTITY + ENTITY["pig"]}
    flags = {row["kind"]: row["flags"] for row in listed(known)}
    assert (flags[ENTITY["zombie"]], flags[ENTITY["creeper"]]) == (0, IN_SIGHT)


@pytest.mark.parametrize(
    ("screen", "clear"),
    [*((name, True) for name in ("glass", "water", "grass", "oak_fence")), ("oak_leaves", False), ("oak_door", False)],
)
def test_what_can_be_seen_through(screen, clear):
    obs = look(stage(box(screen, [-9, 64, 3], [9, 70, 3]), box("gold_ore", [0, 65, 6]), ticks=0))
    assert NAMES[obs["ids"][31, 32, 0]] == screen
    assert cell(obs, 0, 65, 6) == (BLOCK["gold_ore"] if clear else UNKNOWN)


def test_snow_does_not_hide_the_ground():
    obs = look(stage(box("snow", [-9, 64, 2], [9, 64, 9]), pitch=30))
    assert (cell(obs, 0, 64, 4), cell(obs, 0, 63, 4)) == (BLOCK["snow"], BLOCK["stone"])


def test_a_player_feels_its_own_cells_and_its_footing():
    obs = look(stage(pos=[0.9, 64, 0.5], pitch=-90))
    assert [cell(obs, x, 63, 0) for x in (-1, 0, 1)] == [UNKNOWN, BLOCK["stone"], BLOCK["stone"]]
    assert cell(obs, 0, 64, 0) == cell(obs, 0, 65, 0) == cell(obs, 0, 72, 0) == AIR
    assert not obs["ids"].any() and (obs["depth"] == 255).all()


@pytest.mark.parametrize(("yaw", "pitch"), [(0, 0), (37, 25), (-120, -15), (90, 90)])
def test_ids_and_depth_put_each_pixel_back_on_its_block(yaw, pitch):
    worlds = Worlds()
    worlds.reset(0, 1, Setup(yaw=yaw, pitch=pitch), wooded=True, animals=False)
    obs, truth, (height, width) = look(worlds, size=(30, 90)), worlds.truth(), (30, 90)
    known = obs["blocks"] != UNKNOWN
    assert np.array_equal(obs["blocks"][known], look(worlds, "state")["blocks"][known])
    a, b, step = math.radians(yaw), math.radians(pitch), 2 * math.tan(math.radians(35)) / height
    forward = np.array([-math.sin(a) * math.cos(b), -math.sin(b), math.cos(a) * math.cos(b)])
    right = np.array([-math.cos(a), 0, -math.sin(a)])
    cubes = np.argwhere(OPAQUE[obs["ids"][..., 0]])
    assert len(cubes) > 100
    for row, column in cubes:
        ray = (
            forward
            + right * (column + 0.5 - width / 2) * step
            + np.cross(right, forward) * (height / 2 - row - 0.5) * step
        )
        point = obs["pos"] + (0, EYE, 0) + ray / np.linalg.norm(ray) * obs["depth"][row, column, 0] / DEPTH_STEPS
        around = {truth.block_at(*point + 0.11 * (2 * np.array(corner) - 1)) for corner in np.ndindex(2, 2, 2)}
        assert NAMES[obs["ids"][row, column, 0]] in around


def test_two_players_see_each_other():
    worlds = Worlds(players=2)
    worlds.reset(0, 0, Setup.parse({"scene": [box("stone", [-9, 63, -9], [9, 63, 9])], "pos": [0.5, 64, 0.5]}))
    other = worlds.data[0]["bodies"][1]
    other["z"], other["yaw"] = 4.5, 180
    for player, apart in ((0, 4), (1, -4)):
        obs = Sensor(worlds, "visible", (64, 64)).observe(0, player)
        assert obs["ids"][32, 32] == FIRST_ENTITY + ENTITY["player"]
        assert [(row["kind"], row["dz"]) for row in listed(obs)] == [(ENTITY["player"], apart)]
