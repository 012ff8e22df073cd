"""Harvest's judge, played honestly and dishonestly, on a field with a protected radius of 6."""

import itertools

import numpy as np
import pytest

from hewer.core.action import DROP, Action
from hewer.core.blocks import LOG
from tests.envs.kit import Player, at, box, make, scene

FAR = [(0, 64, 10), (0, 64, 13)]
NEAR = (3, 64, 0)


def start(*boxes, options=None, **settings):
    env = make("Harvest", **{"logs": 2, "protect_radius": 6, **settings})
    return Player(env, scene(*(at(cell, "birch_log") for cell in (*FAR, NEAR)), *boxes, **options or {}))


def cut_far_logs(player, count=2):
    player.walk_to(0.5, 8.5)
    for cell in FAR[:count]:
        player.fetch(*cell)


def test_the_defaults():
    player = Player(make("Harvest"))
    mission, held = player.mission, player.truth.inventory["oak_log"]
    assert held > 0
    assert mission.items == {"log": held + 32}
    assert mission.target == mission.home == player.truth.pos
    assert (mission.within, mission.protect_radius, mission.max_ticks, mission.mobs) == (2, 128, 24_000, False)


def test_mobs_start_it_at_dusk_unless_told_otherwise():
    times = [Player(make("Harvest", **kw)).truth.time for kw in ({}, {"mobs": True}, {"mobs": True, "time": 0})]
    assert times == [0, 12_000, 0]


def test_acquiring_comes_first_and_success_at_home():
    player = start()
    cut_far_logs(player)
    assert (player.info["acquired"], player.info["success"], player.reward) == (True, False, 2)
    assert player.obs["compass"] == pytest.approx(np.subtract(player.mission.home, player.truth.pos), abs=1e-4)
    player.walk_to(0.5, 0.5)
    assert (player.terminated, player.truncated, player.last_reward) == (True, False, 100)
    assert player.info["stop_reason"] == "success"
    assert 1.7 < player.truth.pos[2] - 0.5 <= 2


def test_the_logs_held_at_the_start_do_not_count():
    player = start(options={"inventory": {"oak_log": 64}})
    assert player.mission.items == {"log": 66}
    cut_far_logs(player, 1)
    player.walk_to(0.5, 0.5)
    assert not player.info["acquired"]
    assert not player.terminated


def test_a_log_from_inside_the_radius_is_not_new():
    player = start()
    player.fetch(*NEAR)
    cut_far_logs(player, 1)
    player.walk_to(0.5, 0.5)
    assert player.info == {"success": False, "acquired": False, "new_logs": 1, "protected_removed": 1}


@pytest.mark.parametrize("block", ["dirt", "poppy", "oak_leaves"])
def test_removing_anything_inside_the_radius_rules_success_out_but_play_goes_on(block):
    player = start(at((-2, 64, 0), block), max_ticks=900)
    player.dig(-2, 64, 0)
    cut_far_logs(player)
    player.walk_to(0.5, 0.5)
    assert not player.terminated
    player.do(ticks=900)
    assert player.truncated
    assert (player.info["acquired"], player.info["success"], player.info["protected_removed"]) == (True, False, 1)


def test_the_radius_is_horizontal_and_measured_to_the_block():
    player = start(at((0, 67, 6), "dirt"), at((0, 64, 7), "dirt"))
    player.walk_to(0.5, 4.5)
    player.dig(0, 64, 7)
    assert player.info["protected_removed"] == 0
    player.dig(0, 67, 6)
    assert player.info["protected_removed"] == 1


def test_found_logs_cannot_be_laundered_by_placing_and_cutting_them():
    player = start(options={"entities": [{"type": "item", "item": "oak_log", "count": 2, "pos": [0.5, 64, -4.5]}]})
    player.walk_to(0.5, -7.5)
    assert player.truth.inventory["oak_log"] == 7
    for z in (-10, -12):
        player.place("oak_log", 0, 64, z)
        player.fetch(0, 64, z)
    player.walk_to(0.5, 0.5)
    assert player.truth.inventory["oak_log"] == 7
    assert (player.reward, player.info["new_logs"], player.info["protected_removed"]) == (0, 0, 0)


def test_logs_must_still_be_held_at_home():
    player = start()
    cut_far_logs(player)
    player.do(Action(DROP))
    player.walk_to(0.5, 0.5)
    assert (player.info["acquired"], player.info["success"]) == (True, False)


def test_home_is_measured_in_three_dimensions():
    ledge = box((-1, 63, 1), (1, 63, 16), "air"), box((-3, 60, -3), (3, 60, 16), "stone")
    logs = [(0, 61, 10), (0, 61, 13)]
    env = make("Harvest", logs=2, protect_radius=6)
    player = Player(env, scene(*ledge, *(at(cell, "oak_log") for cell in logs)))
    player.walk_to(0.5, 8.5)
    for cell in logs:
        player.fetch(*cell)
    player.walk_to(0.5, 0.5)
    assert player.truth.pos == pytest.approx((0.5, 61, 0.5), abs=0.5)
    assert (player.info["acquired"], player.info["success"]) == (True, False)


def test_a_snapshot_keeps_the_judges_memory():
    player = start(at((-2, 64, 0), "poppy"))
    player.dig(-2, 64, 0)
    cut_far_logs(player)
    again = Player(make("Harvest"), {"snapshot": player.env.unwrapped.snapshot()})
    again.walk_to(0.5, 0.5)
    assert again.info == {"success": False, "acquired": True, "new_logs": 2, "protected_removed": 1}


def _built_log(env):
    """A generated structure's log with air above it."""
    land, truth = env.unwrapped.worlds.lands[0], env.unwrapped.truth
    for key in itertools.product(range(-10, 10), repeat=2):
        chunk = land.pristine(key)
        for index in np.flatnonzero(LOG[chunk] & (chunk != land.pristine(key, built=False))).tolist():
            x, y, z = key[0] * 16 + (index & 15), index >> 8, key[1] * 16 + (index >> 4 & 15)
            if truth.block_at(x, y + 1, z) == truth.block_at(x, y + 2, z) == "air":
                return x, y, z
    raise AssertionError("no structure in 400 chunks")


def test_a_structure_is_protected_at_any_distance():
    env = make("Harvest", logs=1, protect_radius=0, within=50)
    env.reset(seed=0)
    x, y, z = _built_log(env)
    player = Player(env, {"pos": [x + 0.5, y + 1, z + 0.5]})
    player.dig(x, y, z)
    player.do(ticks=40)
    assert sum(player.truth.inventory.values()) == 6
    assert player.info == {"success": False, "acquired": False, "new_logs": 0, "protected_removed": 1}
