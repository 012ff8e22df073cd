"""Batches, paging, snapshots and the options of a reset."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hewer.core.action import ATTACK, FORWARD, JUMP, SPRINT
from hewer.core.errors import HewerError
from hewer.storage import files
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds
from tests.world.monkey import play, random_actions, saved, stock
from tests.world.playing import Play, box


def restored(data, players=1):
    worlds = Worlds(1, players)
    stock(worlds, 0, 99)
    play(worlds, random_actions(99, 200, players))
    worlds.load(0, files.unpack("snapshot", 1, data)[1])
    return worlds


def test_a_world_plays_the_same_alone_in_a_batch_and_on_threads():
    rows, batch = random_actions(0, 1500, 4), Worlds(4)
    for i in range(4):
        stock(batch, i, i)
    with ThreadPoolExecutor(2) as pool:
        for row in rows:
            batch.actions[:], batch.data["bodies"]["health"][:, 0] = row, 20
            list(pool.map(batch.step, (0, 2), (2, 4)))
    for i in range(4):
        alone = Worlds()
        stock(alone, 0, i)
        play(alone, rows[:, i])
        assert saved(alone) == saved(batch, i)


@pytest.mark.parametrize("seed", range(3))
def test_a_reset_leaves_nothing_of_the_last_episode(seed):
    used, fresh = Worlds(1, 2), Worlds(1, 2)
    stock(used, 0, seed + 1)
    play(used, random_actions(7, 2000, 2))
    for worlds in (used, fresh):
        stock(worlds, 0, seed)
        play(worlds, random_actions(8, 1000, 2))
    assert saved(used) == saved(fresh)


@pytest.mark.parametrize("seed", range(6))
def test_a_snapshot_replays_exactly(seed):
    worlds, rows = Worlds(1, 2), random_actions(seed, 4000, 2)
    stock(worlds, 0, seed)
    play(worlds, rows[:2000])
    # Part the players, so that chunks with edits leave the pool before the snapshot and come back after it.
    bodies = worlds.data[0]["bodies"]
    bodies["x"][:2] += (500, -300)
    bodies["y"][:2] = 126
    worlds.lands[0].follow_players()
    data = saved(worlds)
    twin = restored(data, 2)
    assert saved(twin) == data
    for each in (worlds, twin):
        play(each, rows[2000:2020])
        each.data[0]["bodies"]["x"][:2] -= (500, -300)
        each.lands[0].follow_players()
        play(each, rows[2020:])
    assert saved(twin) == saved(worlds)


def test_a_snapshot_keeps_a_half_dug_block():
    scene = Play(box("oak_log", (0, 65, 2)))
    scene.hold(ATTACK, 45)
    twin = restored(saved(scene.worlds))
    play(twin, [[ATTACK, 0, 0, 0, 0, 0]] * 15)
    assert twin.truth().removed == ((0, 65, 2), "oak_log")


@pytest.mark.parametrize(
    ("name", "value"),
    [("bodies.kind", 99), ("bodies.kind", 2), ("bodies.x", np.nan), ("people.held", 50), ("bodies_used", 9999)],
)
def test_a_damaged_snapshot_is_refused_and_changes_nothing(name, value):
    worlds = Play().worlds
    before, arrays = saved(worlds), worlds.save(0)
    with pytest.raises(HewerError, match="cannot be restored"):
        worlds.load(0, arrays | {name: np.full_like(arrays[name], value)})
    with pytest.raises(HewerError, match="2 players"):
        worlds.load(0, Play(players=2).worlds.save(0))
    assert saved(worlds) == before


def test_a_save_is_not_changed_by_later_steps():
    scene = Play()
    arrays = scene.worlds.save(0)
    before = files.pack("snapshot", 1, {}, arrays)
    scene.hold(FORWARD, 10)
    assert files.pack("snapshot", 1, {}, arrays) == before


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda scene: pickle.loads(pickle.dumps(scene))])
def test_a_copy_has_blocks_of_its_own(duplicate):
    scene = Play(box("dirt", (0, 65, 2)))
    twin = duplicate(scene)
    twin.hold(ATTACK, 15)
    assert (twin.truth.block_at(0, 65, 2), scene.truth.block_at(0, 65, 2)) == ("air", "dirt")
    assert (twin.truth.tick, scene.truth.tick) == (17, 2)


def test_edits_survive_leaving_and_returning():
    road = box("stone", (0, 63, 0), (0, 63, 300))
    scene = Play(road, box("dirt", (2, 65, 0)), inventory={"torch": 1})
    scene.use(-1.5, 64, 0.5)
    scene.dig(2, 65, 0)
    for yaw, arrived in ((0, lambda: scene.truth.pos[2] > 200), (180, lambda: scene.truth.pos[2] < 1)):
        scene.body["yaw"] = yaw
        scene.until(arrived, FORWARD | SPRINT, 1000)
        assert ((0, 0) in scene.worlds.lands[0].slots) == (yaw == 180)
        assert (scene.truth.block_at(2, 65, 0), scene.truth.block_at(-2, 64, 0)) == ("air", "torch")
    assert scene.truth.light_at(0, 64, 0) == (15, 12)
    assert scene.loot() == {"dirt": 1}


def test_a_killed_animal_stays_dead_when_its_chunk_comes_back():
    scene = Play(scene=None, pos=[0, 120, 0], settle=0)
    herd = len(scene.truth.entities)
    scene.record["bodies"][1]["health"] = 0
    scene.wait(1)
    for x in (900, 0):
        scene.teleport(x, 120, 0)
    assert len(scene.truth.entities) - len(scene.all("item")) == herd - 1


def test_players_far_apart_each_have_land_and_share_it_when_they_meet():
    far = 16 * 32 * 1000  # both windows fall on the same buckets of the directory
    scene = Play(box("dirt", (far - 5, 63, -5), (far + 5, 63, 5)), players=2, pitch=90)
    scene.teleport(far + 0.5, 64, 0.5, player=1)
    scene.hold(JUMP, 24, player=1)
    scene.wait(12)
    scene.hold(ATTACK, 15, player=1)
    assert scene.worlds.truth(0, 1).removed == ((far, 63, 0), "dirt")
    assert (scene.truth.pos, len(scene.worlds.lands[0].slots)) == ((0.5, 64, 0.5), 98)
    scene.teleport(far + 2.5, 64, 0.5)
    assert (scene.truth.block_at(far, 63, 0), len(scene.worlds.lands[0].slots)) == ("air", 49)


def test_a_scene_stacks_its_boxes_and_finds_a_place_to_stand():
    worlds = Worlds()
    scene = [box("stone", (20, 10, 20), (24, 12, 24)), box("minecraft:glass", (24, 12, 24), (23, 12, 23))]
    worlds.reset(0, 0, Setup.parse({"scene": scene, "inventory": {"dirt": 70, "stick": 1}}))
    truth = worlds.truth()
    assert [truth.block_at(n, 12, n) for n in (22, 23, 25)] == ["stone", "glass", "air"]
    assert truth.pos == (22.5, 13, 22.5)
    assert worlds.data[0]["people"][0]["slots"]["n"][:4].tolist() == [64, 6, 1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inventry": {}}, "did you mean 'inventory'"),
        ({"inventory": {"oak_lgo": 1}}, "did you mean 'oak_log'"),
        ({"inventory": {"bow": 37}}, "37 slots"),
        ({"scene": [{"from": [0, 0, 0], "block": "dirt"}]}, "needs 'to'"),
        ({"scene": [box("dirt", (0, 128, 0))]}, "from 0 to 127"),
        ({"pos": [0, 1]}, r"\[x, y, z\]"),
        ({"pos": [0, float("nan"), 0]}, "must be a number"),
        ({"entities": [{"type": "zombi", "pos": [0, 0, 0]}]}, "did you mean 'zombie'"),
        ({"time": -1}, "whole number"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(HewerError, match=message):
        Setup.parse(options)
